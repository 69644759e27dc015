"""4got as the back end of other programs: OpenAI's chat protocol, MCP, and reading a page."""
