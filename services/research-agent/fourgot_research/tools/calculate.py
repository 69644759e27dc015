from fourgot.messages.search import CALCULATE
from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext

MAX_CHARACTERS = 500
SECONDS = 10


@tool()
async def calculate(context: ToolContext, expression: str) -> str:
    """Work out arithmetic or convert units, as in 12% * 340 or 5 ft to cm."""
    if len(expression) > MAX_CHARACTERS:
        raise ToolError(f"an expression can have at most {MAX_CHARACTERS} characters")
    result = await context.bus.call(CALCULATE, expression, timeout=SECONDS)
    if result.startswith("error: "):
        raise ToolError(result.removeprefix("error: "))
    await context.sources.add_text("tool-result", f"Calculation: {expression}", result)
    return result
