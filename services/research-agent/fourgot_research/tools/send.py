from fourgot.messages.notices import verbatim
from fourgot_research.llm.thinking import without_thinking
from fourgot_research.tool import tool
from fourgot_research.toolbox.context import ToolContext

MAX_CHARACTERS = 2000


@tool()
async def send(context: ToolContext, text: str) -> str:
    """Show the user a finding now."""
    if shown := without_thinking(text).strip():
        await context.feed.say(verbatim(shown[:MAX_CHARACTERS]))
    return "Sent."
