"""The `/mcp` endpoint: HTTP handling, the SDK server and the response cache."""
