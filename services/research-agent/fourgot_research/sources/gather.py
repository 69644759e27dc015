"""All that is read before a model is asked. Each step is taken only if those before it do not answer."""

import asyncio
from contextlib import suppress

from fourgot.bus import BusError
from fourgot.messages.research import Exchange
from fourgot.messages.search import Result
from fourgot.store import StoreError
from fourgot_research.documents.pages import MAX_CHARACTERS, Unreadable
from fourgot_research.run.record import logging_store_errors
from fourgot_research.run.state import Research, RunFailure
from fourgot_research.sources.links import links_in, with_sites_for_links
from fourgot_research.sources.sources import site

PAGES = 4
FOLLOW_UP_PAGES = 2
MORE_PAGES = 3
MAX_LINKS = 5
STRAGGLER_SECONDS = 3
MORE_PAGES_SHARE = 0.25  # of the time that is left


async def read_given_sources(research: Research) -> None:
    """What a follow-up inherits, and the files and links that came with the question."""
    request, run = research.request, research.record.run
    resumed = research.progress is not None
    if resumed:
        await research.sources.restore_from(run, announce=not await research.log.read(0, 1))
        await research.feed.say("Going on from where the report was interrupted.")
    elif request.parent:
        await research.feed.say("Going back to the sources.")
    if request.parent:
        await _recall_parent(research, request.parent, with_sources=not resumed)
    await _read_uploads(research)
    await _read_links(research)
    if not run.details.first_question and research.own and research.question.wants_summary:
        # "Summarise this" gives its follow-ups no subject, but the page's title does.
        run.details.first_question = research.own[0].source.title


async def find_sources(research: Research) -> None:
    if research.own and (await research.rank(research.own)).is_complete:
        return
    if research.follows_private_run:  # the question itself may quote private data
        return
    await _search(research)
    await _read_results(research, FOLLOW_UP_PAGES if research.request.parent else PAGES)
    if research.sources.unread and not (await research.rank()).is_complete:
        await research.feed.say("These pages do not seem to answer it; reading a few more.")
        with suppress(TimeoutError):
            async with asyncio.timeout(research.deadline.seconds_left * MORE_PAGES_SHARE):
                await _read_results(research, MORE_PAGES)


def explain_no_sources(research: Research) -> str:
    """For the admin, who also sees why each page failed."""
    if tried := len(research.sources.unreadable):
        return f"No page could be read, of {tried} that {'was' if tried == 1 else 'were'} tried."
    if research.sources.results:
        return "No result was read in time."
    reports = research.searcher.reports.values()
    engines = ", ".join(f"{report.engine}: {report.outcome}" for report in reports)
    return f"The search gave no results ({engines or 'no engine answered'})."


async def _recall_parent(research: Research, parent_id: str, *, with_sources: bool) -> None:
    parent = None
    with logging_store_errors():
        parent = await research.agent.runs.get(parent_id, with_sources=with_sources)
    if parent is None:
        raise RunFailure("The run that this question follows could not be opened. Ask it as a new question.")
    answer = parent.details.answer
    research.earlier.append(Exchange(parent.question, answer.text if answer else ""))
    research.record.run.details.first_question = parent.details.first_question or parent.question
    research.follows_private_run = parent.private
    if with_sources:
        await research.sources.restore_from(parent)


async def _read_uploads(research: Research) -> None:
    agent, request = research.agent, research.request
    if not request.uploads:
        return
    await research.feed.eta(2, "reading your files")
    files: list[tuple[str, bytes]] = []
    with suppress(StoreError):
        files = await agent.threads.uploads(request.run)
    if len(files) < len(request.uploads):
        raise RunFailure("Your files could not be taken from the database. Upload them again.")
    for name, content in files:
        try:
            page = await agent.reader.read_file(name, content)
        except Unreadable as error:
            raise RunFailure(f"“{name}” could not be read: {error}.") from None
        await research.feed.say(f"Read “{name}”.")
        if page.is_cut:
            note = f"Only the first {MAX_CHARACTERS:,} characters of “{name}” were read."
            research.record.leave_out(note, "An upload was too long to be read whole.")
        research.own.append(await research.sources.add_text("upload", name, page.text))


async def _read_links(research: Research) -> None:
    sources, links = research.sources, links_in(research.request.question)
    if not links:
        return
    if len(links) > MAX_LINKS:
        note = f"Only the first {MAX_LINKS} links were read. Ask about the others in a follow-up."
        research.record.leave_out(note, "The question had too many links to read them all.")
        links = links[:MAX_LINKS]
    await research.feed.eta(2, "reading your links")
    for link in links:
        sources.list_result(Result(link, site(link)))

    async def read(link: str) -> None:
        with suppress(Unreadable):
            research.own.append(await sources.read(link))

    await asyncio.gather(*map(read, links))
    research.own.sort(key=lambda document: document.source.number)
    failures = (f"Could not read {site(link)}: {why}." for link, why in sources.unreadable.items())
    if note := " ".join(failures):
        if not research.own and research.question.wants_summary:
            raise RunFailure(f"{note} Check the link, or upload the page as a file.")
        research.record.leave_out(note, "A link in the question could not be read.")


async def _search(research: Research) -> None:
    query = research.request.search.query
    if research.earlier:  # a follow-up such as "and how tall?" needs its thread's subject
        subject = research.record.run.details.first_question or research.earlier[-1].question
        query = f"{subject} {research.request.question}".strip()
    await research.feed.say("Searching.")
    await research.feed.eta(2, "searching")
    try:
        await research.searcher.search(with_sites_for_links(query))
    except BusError as error:
        failure = f"The search failed: {error}."
        research.record.step_down(failure, failure)
        await research.feed.say(failure)


async def _read_results(research: Research, wanted: int) -> None:
    """Read `wanted` results at once. In place of one that cannot be read, the next is taken."""
    urls = [result.url for _, result in research.sources.unread]
    if not urls:
        return
    await research.feed.eta(3, "reading the top results")
    waiting, wanted = iter(urls), min(wanted, len(urls))

    async def read_one() -> bool:
        for url in waiting:
            with suppress(Unreadable):
                return bool(await research.sources.read(url))
        return False

    # One slow site must not hold up an answer that all the other pages are ready for.
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as patience, asyncio.TaskGroup() as group:
            readers = [group.create_task(read_one()) for _ in range(wanted)]
            for finished, reading in enumerate(asyncio.as_completed(readers), 1):
                await reading
                if finished == wanted - 1 and research.sources.documents:
                    patience.reschedule(asyncio.get_running_loop().time() + STRAGGLER_SECONDS)
    if patience.expired():
        await research.feed.say("One page is slow; going on without it.")
