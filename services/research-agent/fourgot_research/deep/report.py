"""A report in the making, and what of it is saved after each step."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct, msgpack

from fourgot.messages.answers import Answer
from fourgot.messages.reports import Plan, PlanStep, Stage, State
from fourgot.messages.search import Result
from fourgot_research.deep.outline import pages_about, title_of
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.rank import Ranking
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record
from fourgot_research.sources.inquiry import Inquiry
from fourgot_research.sources.sources import MAX_RANKING_SECONDS, Sources

UNREAD = ("waiting", "reading")  # the states of a topic that has yet to get its pages


class Section(Struct):
    """What a model wrote. It is saved before it is checked, since writing it again would cost tokens."""

    draft: str
    model: str
    checked: Answer | None = None


class Topic(Struct):
    title: str  # a sub-question or, with no model, a few words
    query: str  # empty if it is not searched for
    is_asked: bool = True  # false for a heading that the pages suggested
    state: State = "waiting"
    results: list[Result] | None = None  # once it has been searched for
    pages: int = 0  # read for it
    section: Section | None = None


class Progress(Struct):
    topics: list[Topic]  # the first is the question itself, and its section is the summary
    stage: Stage = "planning"
    subjects: list[str] = []  # of an outline that no model made; its topics are about these
    has_looked_again: bool = False
    disagreements: Section | None = None


class Report:
    def __init__(
        self, inquiry: Inquiry, sources: Sources, max_pages: int, record: Record, feed: Feed
    ) -> None:
        self.inquiry = inquiry
        self.sources = sources
        self.record = record
        self.feed = feed
        self._max_pages = max_pages
        self._reserved = 0  # pages that are being read
        if record.progress:
            self.progress = msgpack.decode(record.progress, type=Progress)
        else:
            self.progress = Progress([_main_topic(inquiry, sources.given)])

    @property
    def topics(self) -> list[Topic]:
        return self.progress.topics

    @property
    def main(self) -> Topic:
        return self.topics[0]

    @property
    def subtopics(self) -> list[Topic]:
        return self.topics[1:]

    @property
    def pages(self) -> int:
        return sum(topic.pages for topic in self.topics)

    @property
    def pages_left(self) -> int:
        return self._max_pages - self.pages - self._reserved

    @property
    def may_search_its_plan(self) -> bool:
        """Not once a private engine has given pages, since they shape the plan like any others."""
        return bool(self.main.query) and "engine" not in self.sources.private_origins

    @property
    def plan_sources(self) -> list[IndexedSource]:
        """A plan becomes searches, whose words leave the instance, so nothing private may shape it."""
        return [
            each for each in self.sources.all if each.source.kind == "page" or not self.may_search_its_plan
        ]

    @property
    def is_a_list(self) -> bool:
        """Whether the question is no more than its subject and the parts that it names."""
        return bool(self.progress.subjects) and any(topic.is_asked for topic in self.subtopics)

    def is_question(self, topic: Topic) -> bool:
        """Not a subject or a heading, as most topics are in an outline that no model made."""
        is_asked = topic.is_asked and (topic.title.endswith("?") or bool(self.inquiry.question.clauses))
        return is_asked or not self.progress.subjects

    @contextmanager
    def reserve(self, pages: int) -> Iterator[int]:
        """As many of them as the limit leaves."""
        pages = max(0, min(pages, self.pages_left))
        self._reserved += pages
        try:
            yield pages
        finally:
            self._reserved -= pages

    def question_for(self, title: str) -> Question:
        """A topic's title, with the subject that it leaves unsaid."""
        question, subject = self.inquiry.question, " ".join(self.progress.subjects)
        parts = {title_of(part): part for part in question.sides or question.clauses}
        return parts.get(title) or Question(f"{subject} {title}".strip())

    async def rank(
        self, topic: Topic, among: list[IndexedSource] | None = None, seconds: float = MAX_RANKING_SECONDS
    ) -> Ranking:
        among = self.sources.all if among is None else among
        on_subject = await asyncio.to_thread(pages_about, self.progress.subjects, among)
        question = self.inquiry.question if topic is self.main else self.question_for(topic.title)
        return await self.sources.rank(question, on_subject, seconds)

    async def show(self) -> None:
        steps = [PlanStep(topic.title, topic.state, topic.pages) for topic in self.topics]
        plan = self.record.run.details.plan = Plan(steps, self.progress.stage, self.pages)
        await self.feed.emit("plan", plan)

    async def save(self) -> None:
        """With the sources, so that another process can go on from here."""
        self.record.progress = msgpack.encode(self.progress)
        await self.record.save()
        await self.show()


def _main_topic(inquiry: Inquiry, given: list[IndexedSource]) -> Topic:
    question = inquiry.question
    if given and question.wants_summary:  # "summarise this" names no subject, but a page's title does
        pages = [each.source.title for each in given if each.source.kind == "page"]
        title = ", ".join(each.source.title for each in given)
        return Topic(title, pages[0] if pages and inquiry.query else "")
    return Topic(question.standalone if question.subject else question.text, inquiry.query)
