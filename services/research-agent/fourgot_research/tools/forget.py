from fourgot_research.state import Research
from fourgot_research.tool import ToolError, tool


@tool()
async def forget(research: Research, tool_call_id: str) -> str:
    """Drop an earlier tool result to free room."""
    conversation = research.conversation
    if not conversation.forget(tool_call_id.strip()):
        known = ", ".join(result.call_id for turn in conversation.turns for result in turn.results)
        raise ToolError(f"no earlier result has that id; there are: {known or 'none'}")
    return "Forgotten."
