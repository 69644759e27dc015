"""What the runs of one process share, and what each run has to itself."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from fourgot.bus import Bus
from fourgot.config import Config
from fourgot.messages.research import ResearchRequest
from fourgot.store.runs import Run, Runs
from fourgot_research.conversation import Conversation
from fourgot_research.feed import Feed
from fourgot_research.library import Library
from fourgot_research.reading import Reader
from fourgot_research.record import Record

if TYPE_CHECKING:
    from fourgot_research.model.endpoint import Endpoint


@dataclass(frozen=True)
class Agent:
    config: Config
    data: Path
    bus: Bus
    runs: Runs
    reader: Reader
    endpoint: Endpoint | None


@dataclass
class Research:
    agent: Agent
    request: ResearchRequest
    feed: Feed
    library: Library
    record: Record
    parent: Run | None = None
    conversation: Conversation = field(default_factory=Conversation)
    chunk_bytes: int = 100_000  # of a fetched page; less in a small window
    note: str = ""  # why it stepped down, for the visitor

    @property
    def seconds_left(self) -> float:
        return self.record.run.deadline - time.time()

    @property
    def seconds_for_tools(self) -> float:
        """A tool that hangs must leave the model time to answer."""
        return self.seconds_left * 0.75

    @property
    def topic(self) -> str:
        """The question. A follow-up such as "and how tall?" also needs the one that began the thread."""
        return f"{self.record.run.details.first_question} {self.request.question}".strip()

    def step_down(self, note: str, cause: str) -> None:
        details = self.record.run.details
        self.note = note
        details.cause = f"{details.cause} Then: {cause}" if details.cause else cause


class Failure(Exception):
    """Ends a run without an answer. The text tells the visitor why, and what to do next."""
