from fourgot_research.model.text import without_thinking
from fourgot_research.state import Research
from fourgot_research.tool import tool

MAX_CHARACTERS = 2000


@tool()
async def send(research: Research, text: str) -> str:
    """Show the user a finding now."""
    if shown := without_thinking(text).strip():
        await research.feed.say(shown[:MAX_CHARACTERS])
    return "Sent."
