from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext

MAX_CHARACTERS = 1500  # of all pins together: they must fit the smallest window


@tool()
async def pin(context: ToolContext, text: str) -> str:
    """Keep a note of one or two sentences that is never evicted."""
    pins = context.conversation.pins
    room = MAX_CHARACTERS - sum(map(len, pins))
    if len(text) > room:
        raise ToolError(f"only {room} more characters can be pinned")
    pins.append(text)
    return "Pinned."
