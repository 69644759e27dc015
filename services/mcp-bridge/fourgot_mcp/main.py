from fourgot.messages.mcp import CALL_TOOL, LIST_SERVERS, McpServerInfo, ToolCall, ToolResult
from fourgot.service.lifecycle import Service
from fourgot_mcp.bridge import Bridge


async def main(service: Service) -> None:
    bridge = Bridge(service.data, service.announce)
    async with service.snapshots(bridge.build, bridge.connect) as snapshots:

        async def list_servers(_: None) -> list[McpServerInfo]:
            with snapshots.hold() as servers:
                return await bridge.list_servers(servers)

        async def call_tool(call: ToolCall) -> ToolResult:
            with snapshots.hold() as servers:
                return await bridge.call_tool(servers, call)

        service.answer(LIST_SERVERS, list_servers)
        service.answer(CALL_TOOL, call_tool)
        await service.serve()
