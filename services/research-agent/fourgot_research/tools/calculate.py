from fourgot.messages.search import CALCULATE
from fourgot_research.state import Research
from fourgot_research.tool import ToolError, tool

MAX_CHARACTERS = 500
SECONDS = 10


@tool()
async def calculate(research: Research, expression: str) -> str:
    """Work out arithmetic or convert units, as in 12% * 340 or 5 ft to cm."""
    if len(expression) > MAX_CHARACTERS:
        raise ToolError(f"an expression can have at most {MAX_CHARACTERS} characters")
    result = await research.agent.bus.call(CALCULATE, expression, timeout=SECONDS)
    if result.startswith("error: "):
        raise ToolError(result.removeprefix("error: "))
    await research.library.keep(f"Calculation: {expression}", result)
    return result
