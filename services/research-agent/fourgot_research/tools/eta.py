import math

from fourgot.messages.notices import verbatim
from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext

MAX_CHARACTERS = 120


@tool(stateful=True)
async def eta(context: ToolContext, seconds: float, job_name: str = "working") -> str:
    """Set the user's countdown before slow work."""
    if not seconds >= 0:
        raise ToolError("seconds must be 0 or more")
    await context.feed.eta(
        math.ceil(min(seconds, context.deadline.seconds_left)), verbatim(job_name[:MAX_CHARACTERS])
    )
    return "Set."
