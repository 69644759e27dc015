from fourgot.messages.plugins import RunLua
from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext


@tool()
async def lua(context: ToolContext, code: str) -> str:
    """Run Lua and get what it prints. It has string, table, math, json_decode, json_encode, http_get."""
    sources, seconds = context.sources, context.deadline.seconds_for_tools
    only_urls = list(sources.results) if sources.private else None
    output = await context.run_lua(RunLua(code, seconds, only_urls))
    if output.error:
        raise ToolError(f"{output.error}\n{output.printed}".strip())
    if not output.printed.strip():
        return "It printed nothing; use print()."
    await sources.add_text("tool-result", "Output of the agent's Lua code", output.printed)
    return output.printed
