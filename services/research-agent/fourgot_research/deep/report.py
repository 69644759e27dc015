"""A report in the making, and what of it is saved after each step."""

import asyncio
from collections import Counter
from functools import partial

from msgspec import Struct, msgpack

from fourgot.messages.answers import Answer
from fourgot.messages.reports import Plan, PlanStep, Stage, State
from fourgot.messages.search import Result
from fourgot_research.deep.subjects import pages_about
from fourgot_research.deep.subtopics import side_name
from fourgot_research.language.words import terms
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.questions import Question
from fourgot_research.retrieval.ranking import Ranking, rank_passages
from fourgot_research.run.state import Research
from fourgot_research.sources.links import with_sites_for_links

RANKING_SECONDS = 10
UNREAD = ("waiting", "reading")  # the states of a topic that has yet to get its pages


class Section(Struct):
    """What a model wrote. It is saved before it is checked, since writing it again would cost tokens."""

    draft: str
    model: str
    note: str = ""  # says that it was cut off
    checked: Answer | None = None


class Topic(Struct):
    title: str  # a sub-question or, with no model, a few words
    query: str
    state: State = "waiting"
    results: list[Result] | None = None  # once it has been searched for
    section: Section | None = None


class Progress(Struct):
    topics: list[Topic]  # the first is the question itself, and its section is the summary
    stage: Stage = "planning"
    tried: dict[str, str | None] = {}  # by URL: the topic that it was read for, or None if unreadable
    subjects: list[str] = []  # of a plan that no model made; its topics are about these
    has_looked_again: bool = False
    disagreements: Section | None = None


class Report:
    def __init__(self, research: Research) -> None:
        self.research = research
        self.reading: set[str] = set()  # URLs, just now
        if research.progress:
            self.progress = msgpack.decode(research.progress, type=Progress)
        else:
            self.progress = Progress([_main_topic(research)])

    @property
    def main(self) -> Topic:
        return self.progress.topics[0]

    @property
    def subtopics(self) -> list[Topic]:
        return self.progress.topics[1:]

    @property
    def pages(self) -> Counter[str]:
        """How many have been read for each topic."""
        return Counter(filter(None, self.progress.tried.values()))

    @property
    def pages_left(self) -> int:
        return self.research.agent.config.ai_research.deep.max_pages - self.pages.total() - len(self.reading)

    @property
    def may_search(self) -> bool:
        """Not for a summary of files, nor after private data, which the question itself may quote."""
        return bool(self.main.query) and not self.research.follows_private_run

    @property
    def plan_sources(self) -> list[Document]:
        """A plan becomes searches, whose words leave the instance, so nothing private may shape it."""
        documents = self.research.sources.documents
        return [each for each in documents if each.source.kind == "page" or not self.may_search]

    def question_for(self, title: str) -> Question:
        """A topic's title, with the subject that it leaves unsaid."""
        sides = {side_name(side): side for side in self.research.question.sides}
        return sides.get(title) or Question(title, " ".join(self.progress.subjects) or self.main.query)

    async def rank(
        self, topic: Topic, documents: list[Document] | None = None, seconds: float = RANKING_SECONDS
    ) -> Ranking:
        research, subjects = self.research, self.progress.subjects
        documents = research.sources.documents if documents is None else documents
        seconds = min(seconds, research.deadline.seconds_to_end / 2)
        rank = partial(rank_passages, ranker=research.agent.local_models, seconds=seconds)
        if topic is self.main:
            summarised = research.own if research.question.wants_summary else []
            return await rank(
                research.question, [each for each in documents if each in summarised] or documents
            )
        on_subject = await asyncio.to_thread(pages_about, subjects, documents)
        ranking = await rank(self.question_for(topic.title), on_subject)
        # Every page is about the report's subject, so a passage on the topic must have one of its own words.
        if own := set(terms(topic.title)) - set(terms(" ".join(subjects) or self.main.query)):
            on_topic = [each for each in ranking.passages if own & each.match.held.keys()]
            is_paraphrased = not on_topic and ranking.confidence is not None
            ranking.passages = ranking.passages if is_paraphrased else on_topic
        return ranking

    async def show(self) -> None:
        pages = self.pages
        steps = [PlanStep(topic.title, topic.state, pages[topic.title]) for topic in self.progress.topics]
        await self.research.show_plan(Plan(steps, self.progress.stage, pages.total()))

    async def save(self) -> None:
        await self.research.checkpoint(msgpack.encode(self.progress))
        await self.show()


def _main_topic(research: Research) -> Topic:
    question = research.question
    if research.own and question.wants_summary:  # "summarise this" names no subject, but a page's title does
        titles = [each.source.title for each in research.own]
        return Topic(f"Summarise {', '.join(titles)}", "" if research.sources.private else titles[0])
    if research.earlier:
        return Topic(question.standalone, question.standalone)
    return Topic(question.text, with_sites_for_links(research.request.search.query))
