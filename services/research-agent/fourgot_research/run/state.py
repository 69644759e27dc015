"""What one run has to itself."""

import asyncio

from msgspec import json

from fourgot.messages.reports import Plan
from fourgot.messages.research import Exchange, ResearchRequest
from fourgot.research.runlog import RunLog
from fourgot_research.agent.writer import Writer
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.questions import Question
from fourgot_research.retrieval.ranking import Ranking, rank_passages
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record
from fourgot_research.snapshot import Agent
from fourgot_research.sources.searcher import Searcher
from fourgot_research.sources.sources import Sources

MAX_RANKING_SECONDS = 6


class RunFailure(Exception):
    """Ends a run without an answer. The text tells the visitor why, and what to do next."""


class Research:
    def __init__(self, agent: Agent, request: ResearchRequest, record: Record, deadline: Deadline) -> None:
        self.agent = agent
        self.request = request
        self.record = record
        self.deadline = deadline
        self.log = RunLog(agent.bus, request.run)
        self.feed = Feed(self.log)
        self.sources = Sources(agent.reader, self.feed, request.search.lens)
        self.searcher = Searcher(agent.bus, request.search, self.sources, agent.config.search.timeout_seconds)
        self.writer = Writer(agent, request, record, self.feed, self.sources, deadline)
        self.stopping = asyncio.Event()
        self.earlier: list[Exchange] = list(request.earlier)  # what a follow-up follows, oldest first
        self.follows_private_run = False
        self.own: list[Document] = []  # the files and pages that came with the question

    @property
    def question(self) -> Question:
        """With the one that began its thread and the one before it, where a follow-up finds its subject."""
        before = [self.record.run.details.first_question, *(each.question for each in self.earlier[-1:])]
        return Question(
            self.request.question, "\n".join(dict.fromkeys(" ".join(q.split()) for q in before if q))
        )

    @property
    def progress(self) -> bytes | None:
        """What a deep report last passed to `checkpoint`, perhaps in another process."""
        return self.record.progress

    async def rank(self, documents: list[Document] | None = None) -> Ranking:
        """The passages of `documents`, or else of all that bear on the question."""
        question = self.question
        if documents is None:
            documents = self.own if self.own and question.wants_summary else self.sources.documents
        seconds = min(MAX_RANKING_SECONDS, self.deadline.seconds_to_end / 2)
        return await rank_passages(question, documents, self.agent.local_models, seconds=seconds)

    async def show_plan(self, plan: Plan) -> None:
        self.record.run.details.plan = plan
        await self.feed.emit("plan", json.encode(plan).decode())

    async def checkpoint(self, progress: bytes) -> None:
        """Save `progress` and the sources, so that another process can go on from here."""
        self.record.progress = progress
        self.sources.save_to(self.record.run)
        await self.record.save()
