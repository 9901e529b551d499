"""Logs in which a record can hold a whole conversation: message lists, ATIF, Gemini CLI and OpenCode."""
