"""A server built on the SDK, which speaks the protocol of 2026-07-28."""

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("modern")


@server.tool()
def primes() -> list[int]:
    return [2, 3, 5]


@server.tool()
async def learn(context: Context) -> str:
    server.add_tool(lambda: "here", name="learnt")
    await context.notify_tools_changed()
    return context.protocol_version


server.run()
