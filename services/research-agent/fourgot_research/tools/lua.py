from fourgot.messages.plugins import RUN_LUA, RunLua
from fourgot_research.tool import REPLY_SECONDS, ToolError, tool
from fourgot_research.toolbox.context import ToolContext


@tool()
async def lua(context: ToolContext, code: str) -> str:
    """Run Lua and get what it prints. It has string, table, math, json_decode, json_encode, http_get."""
    sources, seconds = context.sources, context.deadline.seconds_for_tools
    is_locked = sources.locked_sites.sites or sources.locked_sites.without_sites
    only_urls = list(sources.results) if sources.private_origins or is_locked else None
    output = await context.bus.call(
        RUN_LUA, RunLua(code, seconds, only_urls), timeout=seconds + REPLY_SECONDS
    )
    if output.error:
        raise ToolError(f"{output.error}\n{output.printed}".strip())
    if not output.printed.strip():
        return "It printed nothing; use print()."
    await sources.add_text("tool-result", "Output of the agent's Lua code", output.printed)
    return output.printed
