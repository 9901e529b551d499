"""The tools that an agent calls, shared by the MCP server and the DSH plugin."""
