"""Meeting agent clients: hooks, their set-up, transcripts and the MCP server."""
