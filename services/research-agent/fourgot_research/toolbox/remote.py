"""A tool that another service runs. What it returns becomes a source."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from fourgot_research.agent.prompts import heading
from fourgot_research.llm.schemas import simple_schema
from fourgot_research.tool import Tool, ToolError
from fourgot_research.toolbox.context import ToolContext

LISTING_SECONDS = 2
MAX_DESCRIPTION = 1000


def remote_tool(
    kind: Literal["mcp", "plugin"],
    origin: str,
    name: str,
    description: str,
    schema: dict[str, Any],
    call: Callable[[ToolContext, dict[str, Any]], Awaitable[str]],
) -> Tool:
    async def run(context: ToolContext, arguments: dict[str, Any]) -> str:
        try:
            text = await call(context, arguments)
        except OverflowError:  # from the bus's encoding
            raise ToolError("a whole number can have 18 digits at most; give a longer one as text") from None
        if not text.strip():
            return "The tool returned nothing."
        document = await context.sources.add_text("tool-result", f"{origin}: {name}", text)
        return f"{heading(document)}\n{text}"

    return Tool(name, description[:MAX_DESCRIPTION], simple_schema(schema), run, kind, origin)
