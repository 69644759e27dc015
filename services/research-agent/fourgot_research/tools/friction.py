from fourgot_research.state import Research
from fourgot_research.tool import tool

MAX_REPORTS = 10
MAX_CHARACTERS = 1000


@tool()
async def friction(research: Research, description: str) -> str:
    """Tell the operator what made this research harder. The user never sees it."""
    reports = research.record.run.friction
    if len(reports) < MAX_REPORTS and description.strip():
        reports.append(description[:MAX_CHARACTERS])
    return "Noted."
