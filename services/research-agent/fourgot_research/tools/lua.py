from fourgot.messages.plugins import RUN_LUA, RunLua
from fourgot_research.state import Research
from fourgot_research.tool import REPLY_SECONDS, ToolError, tool


@tool()
async def lua(research: Research, code: str) -> str:
    """Run Lua and get what it prints. It has string, table, math, json_decode, json_encode, http_get."""
    library, seconds = research.library, research.seconds_for_tools
    only_urls = list(library.results) if library.private_servers else None
    output = await research.agent.bus.call(
        RUN_LUA, RunLua(code, seconds, only_urls), timeout=seconds + REPLY_SECONDS
    )
    if output.error:
        raise ToolError(f"{output.error}\n{output.printed}".strip())
    if not output.printed.strip():
        return "It printed nothing; use print()."
    await library.keep("Output of the agent's Lua code", output.printed)
    return output.printed
