"""What a user can do. The command line, the dashboard and the MCP server all call these."""
