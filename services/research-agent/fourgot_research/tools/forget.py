from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext


@tool()
async def forget(context: ToolContext, tool_call_id: str) -> str:
    """Drop an earlier tool result to free room."""
    conversation = context.conversation
    if not conversation.forget(tool_call_id.strip()):
        known = ", ".join(result.call_id for turn in conversation.turns for result in turn.results)
        raise ToolError(f"no earlier result has that id; there are: {known or 'none'}")
    return "Forgotten."
