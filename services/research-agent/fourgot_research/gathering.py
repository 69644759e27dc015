"""Searching, and reading the top results: all that happens before a model is asked."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from fourgot.bus import BusError
from fourgot.messages.search import MAX_QUERY_LENGTH, SEARCH, Result, SearchRequest
from fourgot_research.reading import Unreadable
from fourgot_research.state import Research

RESULTS = 10
PAGES = 4
FOLLOW_UP_PAGES = 2
SEARCH_MARGIN_SECONDS = 5  # for the queue and the plugins, beyond the engines' deadline
STRAGGLER_SECONDS = 3


async def gather_sources(research: Research) -> None:
    library, feed = research.library, research.feed
    if library.private_servers:
        return
    request = research.request.search
    if research.parent:
        request = replace(request, query=research.topic[:MAX_QUERY_LENGTH])
    await feed.eta(2, "searching")
    try:
        await search(research, request)
    except BusError as error:
        research.step_down(f"The search failed: {error}.", f"The search failed: {error}.")
        await feed.say(research.note)
    if urls := [result.url for _, result in library.unread]:
        await feed.eta(3, "reading the top results")
        await _read_top(research, urls, FOLLOW_UP_PAGES if research.parent else PAGES)


async def search(research: Research, request: SearchRequest) -> list[tuple[int, Result]]:
    """The top results, with the numbers that they now have as sources."""
    agent, library = research.agent, research.library
    timeout = agent.config.search.timeout_seconds + SEARCH_MARGIN_SECONDS
    results: list[Result] = []
    answers = []
    async with agent.bus.stream(SEARCH, replace(request, streamed=True), timeout=timeout) as next_update:
        while len(results) < RESULTS:
            update = await next_update()
            results += [hit.result for hit in update.hits]
            answers += update.answers
            if update.last:
                break
    found = [(library.list_result(result), result) for result in results[:RESULTS]]
    for answer in answers:
        title = answer.title or "Instant answer"
        document = await library.keep(title, answer.text, answer.url)
        found.append((document.source.number, Result(answer.url, title, answer.text)))
    return found


async def _read_top(research: Research, urls: list[str], wanted: int) -> None:
    waiting = iter(urls)

    async def read_one() -> bool:
        for url in waiting:
            with suppress(Unreadable):
                return bool(await research.library.read(url))
        return False

    # One slow site must not hold up an answer that all the other pages are ready for.
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as patience, asyncio.TaskGroup() as group:
            read = 0
            for reading in asyncio.as_completed([group.create_task(read_one()) for _ in range(wanted)]):
                read += await reading
                if read == PAGES - 1:
                    patience.reschedule(asyncio.get_running_loop().time() + STRAGGLER_SECONDS)
    if patience.expired():
        await research.feed.say("One page is slow; going on without it.")
