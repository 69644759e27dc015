import math

from fourgot_research.state import Research
from fourgot_research.tool import ToolError, tool

MAX_CHARACTERS = 120


@tool()
async def eta(research: Research, seconds: float, job_name: str = "working") -> str:
    """Set the user's countdown before slow work."""
    if not seconds >= 0:
        raise ToolError("seconds must be 0 or more")
    await research.feed.eta(math.ceil(min(seconds, research.seconds_left)), job_name[:MAX_CHARACTERS])
    return "Set."
