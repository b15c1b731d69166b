"""The MCP server for coding agents. Only server.py loads the SDK, so a call starts quickly."""
