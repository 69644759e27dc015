"""An MCP server whose tools show which process answered and how often it has been called."""

import os
from itertools import count
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server, numbers = MCPServer("stateful"), count(1)


@server.tool(name="count")
def count_calls(note: str | None = None) -> str:
    """Count."""
    return f"process {os.getpid()} call {next(numbers)}"


@server.tool()
def die(marker: str) -> str:
    """Note the call, then exit."""
    with Path(marker).open("a") as file:
        file.write("called\n")
    os._exit(1)


for number in range(60):  # more than a small window has room for
    server.tool(name=f"spare_{number}")(lambda: "")

server.run()
