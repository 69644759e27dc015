from msgspec.structs import replace

from fourgot.messages.search import MAX_QUERY_LENGTH, Category
from fourgot_research import gathering
from fourgot_research.model.text import without_thinking
from fourgot_research.state import Research
from fourgot_research.tool import ToolError, holds_nothing_private, tool

SNIPPET_CHARACTERS = 200


@tool(offered=holds_nothing_private)
async def search(research: Research, query: str, category: Category = "general") -> str:
    """Search the web again. Fetch a result before you cite it."""
    query = " ".join(without_thinking(query).split())
    if not 0 < len(query) <= MAX_QUERY_LENGTH:
        raise ToolError(f"the query must have 1 to {MAX_QUERY_LENGTH} characters")
    await research.feed.say(f"Searching for “{query}”.")
    # The visitor's language, safe search and blocked sites still hold.
    seen = research.request.search
    request = replace(seen, query=query, categories=(category,), params=replace(seen.params, page=1))
    if category not in seen.categories and seen.categories:
        request = replace(request, engines=())
    lines = [
        f"[{number}] {result.title} ({result.url})\n{result.snippet[:SNIPPET_CHARACTERS]}"
        for number, result in await gathering.search(research, request)
    ]
    return "\n".join(lines) or "No results. Try other words or another category."
