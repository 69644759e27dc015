from fourgot_research.state import Research
from fourgot_research.tool import ToolError, tool

MAX_CHARACTERS = 1500  # of all pins together: they must fit the smallest window


@tool()
async def pin(research: Research, text: str) -> str:
    """Keep a note of one or two sentences that is never evicted."""
    pins = research.conversation.pins
    room = MAX_CHARACTERS - sum(map(len, pins))
    if len(text) > room:
        raise ToolError(f"only {room} more characters can be pinned")
    pins.append(text)
    return "Pinned."
