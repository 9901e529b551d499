"""The use cases. The command line, HTTP, MCP, hooks and the dashboard are thin around them."""
