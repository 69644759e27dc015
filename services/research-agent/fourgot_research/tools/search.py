from typing import Literal

from fourgot.messages.notices import notice
from fourgot.messages.search import MAX_QUERY_LENGTH
from fourgot_research.llm.thinking import without_thinking
from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext

SNIPPET_CHARACTERS = 200

Category = Literal["general", "images", "videos", "news", "science", "it"]


@tool(sends_out=True)
async def search(context: ToolContext, query: str, category: Category = "general") -> str:
    """Search the web again. Fetch a result before you cite it."""
    query = " ".join(without_thinking(query).split())
    if not 0 < len(query) <= MAX_QUERY_LENGTH:
        raise ToolError(f"the query must have 1 to {MAX_QUERY_LENGTH} characters")
    await context.feed.say(notice("searching-for", query=query))
    lines = [
        f"[{number}] {result.title} ({result.url})\n{result.snippet[:SNIPPET_CHARACTERS]}"
        for number, result in await context.searcher.search(query, category)
    ]
    return "\n".join(lines) or "No results. Try other words or another category."
