"""The MCP server. Only `server`, `http` and `probe` import the SDK, which is an extra."""
