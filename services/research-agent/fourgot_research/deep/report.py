"""A report in the making, and what of it is saved after each step."""

from collections import Counter

from msgspec import Struct, msgpack

from fourgot.messages.answers import Answer
from fourgot.messages.reports import Plan, PlanStep, Stage, State
from fourgot.messages.search import Result
from fourgot_research.evidence import Document, Question, Ranking, rank_passages
from fourgot_research.finding.links import without_links
from fourgot_research.run.state import Research

RANKING_SECONDS = 10


class Section(Struct):
    """What a model wrote. It is saved before it is checked, since writing it again would cost tokens."""

    draft: str
    model: str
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
    has_looked_again: bool = False
    disagreements: Section | None = None


class Report:
    def __init__(self, research: Research) -> None:
        self.research = research
        self.reading: set[str] = set()  # URLs, just now
        if research.progress:
            self.progress = msgpack.decode(research.progress, type=Progress)
        else:
            question = research.question
            query = question.standalone if research.earlier else without_links(research.request.search.query)
            self.progress = Progress(
                [Topic(question.standalone if research.earlier else question.text, query)]
            )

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
    def public(self) -> list[Document]:
        """The sources that may shape a search, since its words leave the instance."""
        return [each for each in self.research.sources.documents if each.source.kind == "page"]

    async def rank(
        self, topic: Topic, documents: list[Document] | None = None, seconds: float = RANKING_SECONDS
    ) -> Ranking:
        research = self.research
        question = research.question if topic is self.main else Question(topic.title, self.main.title)
        documents = research.sources.documents if documents is None else documents
        seconds = min(seconds, research.deadline.seconds_to_end / 2)
        ranking = await rank_passages(question, documents, research.agent.local_models, seconds=seconds)
        # Every page is about the report's subject, so a passage on the topic must have one of its own words.
        if topic is not self.main and (own := set(question.terms) - set(research.question.weights)):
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
