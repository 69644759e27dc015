"""One answer from a report's parts. Where no model has written a part, it is quoted."""

import asyncio
import time
from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from fourgot.messages.answers import Answer
from fourgot.messages.notices import Notice, notice
from fourgot.research.markdown import escape
from fourgot_research.deep import prompts
from fourgot_research.deep.digest import new_quotes, on_topic, openings, sections_headed
from fourgot_research.deep.report import UNREAD, Report, Section, Topic
from fourgot_research.deep.writing import check
from fourgot_research.quotes.answer import choose_quotes
from fourgot_research.quotes.writing import Quote
from fourgot_research.retrieval.rank import Ranking

BRIEF_QUOTES = 2
MAX_DISAGREEMENTS = 4


async def assemble(report: Report, seconds: float) -> Answer:
    sections = [*(topic.section for topic in report.topics), report.progress.disagreements]
    await asyncio.gather(*(check(report, section, seconds / 3) for section in sections))
    deadline, rankings = time.monotonic() + seconds * 2 / 3, []
    for left, topic in zip(range(len(report.topics), 0, -1), report.topics, strict=True):
        rankings.append(await report.rank(topic, seconds=(deadline - time.monotonic()) / left))
    return await asyncio.to_thread(_join, report, rankings)


def _join(report: Report, rankings: list[Ranking]) -> Answer:
    answer = Answer("", sources=[each.source for each in report.sources.all])
    rankings = [
        on_topic(ranking, report.progress.subjects, is_question=report.is_question(topic))
        for topic, ranking in zip(report.topics, rankings, strict=True)
    ]
    quotes, models, unanswered = _quotes(report, rankings), [], []
    for topic, ranking in zip(report.topics, rankings, strict=True):
        title = notice("heading-summary") if topic is report.main else topic.title
        if topic.section and (written := _written(topic.section)) and written.found:
            _add_heading(answer, title)
            _add_written(answer, written)
            models.append(topic.section.model)
        elif quotes.get(topic.title):
            _add_heading(answer, title)
            for quote in quotes[topic.title]:
                quote.append_to(answer)
        elif topic.state not in UNREAD and (_written(topic.section) or not ranking.passages):
            unanswered.append(topic)
    if not answer.text:
        return replace(answer, found=False, sure=False)

    asked = [each for each in (report.subtopics if report.is_a_list else report.topics) if each.is_asked]
    _add_disagreements(answer, report.progress.disagreements, rankings)
    _add_open_points(
        answer,
        [each for each in asked if each in unanswered],
        [each for each in asked if each.state in UNREAD],
    )
    if any(quotes.values()):
        answer.notices.append(notice("report-partly-quoted") if models else notice("report-is-a-digest"))
    answer.model = ", ".join(dict.fromkeys(models))
    answer.sure = bool(models) or any(
        quotes.get(topic.title) and (ranking.sure or not report.is_question(topic))
        for topic, ranking in zip(report.topics, rankings, strict=True)
    )
    return answer


def _quotes(report: Report, rankings: list[Ranking]) -> dict[str, list[Quote]]:
    """By title, for the topics that no model has written. None repeats another; asked parts go first."""
    chosen: dict[str, list[Quote]] = {}
    topics = zip(report.topics, rankings, strict=True)
    for topic, ranking in sorted(topics, key=lambda pair: (not pair[0].is_asked, pair[0] is report.main)):
        is_covered = topic is report.main and report.is_a_list and not ranking.sure  # by its parts
        if ranking.passages and not (is_covered or _written(topic.section)):
            earlier = [quote for each in chosen.values() for quote in each]
            chosen[topic.title] = _quotes_for(report, topic, ranking, earlier)
    return chosen


def _quotes_for(report: Report, topic: Topic, ranking: Ranking, earlier: list[Quote]) -> list[Quote]:
    def new(quotes: Iterable[Quote], count: int | None = BRIEF_QUOTES) -> list[Quote]:
        return list(islice(new_quotes(quotes, topic.title, ranking.question.text, earlier), count))

    if not topic.is_asked:
        return new(sections_headed(topic.title, ranking, earlier))
    if topic is not report.main or not report.subtopics or ranking.question.wants_summary:
        return new(choose_quotes(ranking, earlier), None)
    is_a_subject = not (report.is_question(topic) or report.is_a_list)
    return new(openings(ranking) if is_a_subject else []) or new(choose_quotes(ranking, earlier))


def _written(section: Section | None) -> Answer | None:
    """The checked section, unless the model wrote only "NONE", or a source's number."""
    checked = section.checked if section else None
    words = "".join(filter(str.isalpha, checked.text)) if checked else ""
    return checked if words and words.upper() != prompts.NOTHING else None


def _add_disagreements(answer: Answer, section: Section | None, rankings: list[Ranking]) -> None:
    from fourgot_research.deep.disagreements import find_disagreements  # its patterns take memory

    written = _written(section)
    if written and written.found and any(claim.citations for claim in written.claims):
        _add_heading(answer, notice("heading-disagreements"))
        _add_written(answer, written)
    elif pairs := list(islice(find_disagreements(rankings), MAX_DISAGREEMENTS)):
        _add_heading(answer, notice("heading-disagreements"))
        for first, second in pairs:
            _add_paragraph(answer, notice("one-source-says"))
            first.append_to(answer)
            _add_paragraph(answer, notice("another-source-says"))
            second.append_to(answer)


def _add_open_points(answer: Answer, unanswered: list[Topic], unread: list[Topic]) -> None:
    if unanswered or unread:
        _add_heading(answer, notice("heading-open-points"))
    for lead, topics in ((notice("parts-not-answered"), unanswered), (notice("parts-not-reached"), unread)):
        if topics:
            _add_paragraph(answer, lead)
            answer.text += "\n\n" + "\n".join(f"- {escape(topic.title)}" for topic in topics)


def _add_heading(answer: Answer, title: str | Notice) -> None:
    answer.text += "\n\n## " if answer.text else "## "
    if isinstance(title, Notice):
        answer.append_notice(title)
    else:
        answer.text += escape(title)


def _add_paragraph(answer: Answer, words: Notice) -> None:
    answer.text += "\n\n"
    answer.append_notice(words)


def _add_written(answer: Answer, part: Answer) -> None:
    answer.text += "\n\n"
    offset = len(answer.text)
    answer.text += part.text
    answer.claims += [replace(each, start=each.start + offset, end=each.end + offset) for each in part.claims]
    answer.notices += part.notices
