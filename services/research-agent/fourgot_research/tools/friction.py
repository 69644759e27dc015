from fourgot_research.tool import tool
from fourgot_research.toolbox.context import ToolContext

MAX_REPORTS = 10
MAX_CHARACTERS = 1000


@tool()
async def friction(context: ToolContext, description: str) -> str:
    """Tell the operator what made this research harder. The user never sees it."""
    reports = context.friction
    # A report may quote what the run has read. MCP servers are the operator's; an engine may be a person's.
    is_personal = any(not origin.startswith("mcp:") for origin in context.sources.private_origins)
    if not is_personal and len(reports) < MAX_REPORTS and description.strip():
        reports.append(description[:MAX_CHARACTERS])
    return "Noted."
