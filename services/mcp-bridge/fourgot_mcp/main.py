import logging

from fourgot.messages.mcp import CALL_TOOL, LIST_SERVERS, BridgeStatus, McpServerInfo, ToolCall, ToolResult
from fourgot.service import Service


async def main(service: Service) -> None:
    research = service.config.ai_research
    service.announce(BridgeStatus())
    if not (research.enabled and research.mcp_server):
        service.answer(LIST_SERVERS, _no_servers)
        service.answer(CALL_TOOL, _no_tools)
        await service.serve()
        return

    # The SDK takes a second to import and stays in memory, so only an instance with servers pays for it.
    from fourgot_mcp.bridge import Bridge
    from fourgot_mcp.server import running

    # It quotes the messages that it cannot read, and those may hold a query.
    for logger in ("mcp", "client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    bridge = Bridge(research.mcp_server, service.data, service.announce)
    service.answer(LIST_SERVERS, bridge.list_servers)
    service.answer(CALL_TOOL, bridge.call_tool)
    async with running(*bridge.servers.values()):
        await service.serve()


async def _no_servers(_: None) -> list[McpServerInfo]:
    return []


async def _no_tools(_: ToolCall) -> ToolResult:
    return ToolResult("This bridge has no MCP server configured.", is_error=True)
