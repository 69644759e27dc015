"""All that a tool can reach."""

from dataclasses import dataclass, field

from fourgot.bus import Bus
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.sources.searcher import Searcher
from fourgot_research.sources.sources import Sources
from fourgot_research.toolbox.conversation import Conversation


@dataclass
class ToolContext:
    bus: Bus
    feed: Feed
    sources: Sources
    searcher: Searcher
    deadline: Deadline
    friction: list[str]
    conversation: Conversation = field(default_factory=Conversation)
    chunk_bytes: int = 100_000  # of a fetched page; less in a small window
