"""One answer from a report's parts. Where no model has written a part, it is quoted."""

import asyncio
import time
from itertools import islice

from msgspec.structs import replace

from fourgot.messages.answers import Answer
from fourgot.messages.notices import notice
from fourgot.research.markdown import escape
from fourgot_research.deep import prompts
from fourgot_research.deep.disagreements import find_disagreements
from fourgot_research.deep.report import UNREAD, Report, Section
from fourgot_research.deep.writing import check
from fourgot_research.quotes.quote import Quote
from fourgot_research.quotes.selection import choose_quotes, closest_passage
from fourgot_research.retrieval.ranking import Ranking

SUMMARY_QUOTES = 2
MAX_DISAGREEMENTS = 4

DIGEST = "This report is a digest of passages that are quoted from the sources."
PARTLY_QUOTED = "Some of its parts are quoted from the sources."
NO_SUMMARY = "No passage answers the question as a whole. The sections give what was found on its parts."
DISAGREE = "Where the sources disagree"
NO_DISAGREEMENT = "No disagreement was noticed in the passages that were compared."
SILENT = "What the sources leave open"
NOT_ANSWERED = "The pages that were read do not answer:"
NOT_REACHED = "The report ended before it had read the pages for:"
NOTHING_OPEN = "Something was found for every part of the plan."


async def assemble(report: Report, seconds: float) -> Answer:
    progress = report.progress
    sections = [
        each for each in (*(topic.section for topic in progress.topics), progress.disagreements) if each
    ]
    await asyncio.gather(*(check(report, section, seconds / 3) for section in sections))
    deadline, rankings = time.monotonic() + seconds * 2 / 3, []
    for left, topic in zip(range(len(progress.topics), 0, -1), progress.topics, strict=True):
        rankings.append(await report.rank(topic, seconds=(deadline - time.monotonic()) / left))
    return await asyncio.to_thread(_join, report, rankings)


def _join(report: Report, rankings: list[Ranking]) -> Answer:
    answer = Answer("", sources=[document.source for document in report.sources.all])
    quoted: list[Quote] = []
    written: list[Section] = []
    silent, has_quotes = [], False
    for topic, ranking in zip(report.progress.topics, rankings, strict=True):
        is_summary = topic is report.main
        title = "Summary" if is_summary else topic.title
        checked = _told(topic.section)
        if topic.section and checked and checked.found:
            _add_heading(answer, title)
            _add_checked(answer, checked)
            written.append(topic.section)
        elif (checked or not ranking.found) and (is_summary or topic.state not in UNREAD):
            silent.append(topic.title)
            if is_summary:
                _add_heading(answer, title)
                answer.text += f"\n\n{NO_SUMMARY}"
        elif ranking.found:
            # The summary may repeat the sections, but they do not repeat each other.
            quotes = choose_quotes(ranking, quoted)
            if not is_summary:
                quoted += quotes
            elif report.subtopics and not ranking.question.wants_summary:
                quotes = quotes[:SUMMARY_QUOTES]
            _add_quotes(answer, title, quotes)
            has_quotes |= bool(quotes)
    if not (written or has_quotes):
        return closest_passage(rankings[0])

    _add_disagreements(answer, report.progress.disagreements, rankings)
    _add_open_points(answer, silent, [each.title for each in report.subtopics if each.state in UNREAD])
    answer.model = ", ".join(dict.fromkeys(section.model for section in written))
    answer.note = " ".join(
        dict.fromkeys(each.checked.note for each in written if each.checked and each.checked.note)
    )
    if has_quotes:
        answer.notices.append(notice("report-partly-quoted") if written else notice("report-is-a-digest"))
    return answer


def _told(section: Section | None) -> Answer | None:
    """The checked section, unless the model wrote only "NONE", or a source's number."""
    checked = section.checked if section else None
    words = "".join(filter(str.isalpha, checked.text)) if checked else ""
    return checked if words and words.upper() != prompts.NOTHING else None


def _add_disagreements(answer: Answer, section: Section | None, rankings: list[Ranking]) -> None:
    _add_heading(answer, DISAGREE)
    checked = _told(section)
    if checked and checked.found and any(claim.citations for claim in checked.claims):
        return _add_checked(answer, checked)
    pairs = list(islice(find_disagreements(rankings), MAX_DISAGREEMENTS))
    for first, second in pairs:
        answer.text += "\n\nOne source says:"
        first.append_to(answer)
        answer.text += "\n\nBut another says:"
        second.append_to(answer)
    if not pairs:
        answer.text += f"\n\n{NO_DISAGREEMENT}"
    return None


def _add_open_points(answer: Answer, silent: list[str], unread: list[str]) -> None:
    _add_heading(answer, SILENT)
    for lead, titles in ((NOT_ANSWERED, silent), (NOT_REACHED, unread)):
        if titles:
            answer.text += f"\n\n{lead}\n\n" + "\n".join(f"- {escape(title)}" for title in titles)
    if not (silent or unread):
        answer.text += f"\n\n{NOTHING_OPEN}"


def _add_heading(answer: Answer, title: str) -> None:
    answer.text = f"{answer.text}\n\n## {escape(title)}".lstrip()


def _add_quotes(answer: Answer, title: str, quotes: list[Quote]) -> None:
    if quotes:
        _add_heading(answer, title)
    for quote in quotes:
        quote.append_to(answer)


def _add_checked(answer: Answer, part: Answer) -> None:
    answer.text += "\n\n"
    offset = len(answer.text)
    answer.text += part.text
    answer.claims += [replace(each, start=each.start + offset, end=each.end + offset) for each in part.claims]
