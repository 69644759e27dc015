"""The MCP bridge: the only place that connects to MCP servers."""
