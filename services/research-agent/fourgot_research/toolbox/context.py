"""All that a tool can reach."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fourgot.messages.plugins import LuaOutput, RunLua
from fourgot_research.agent.conversation import Conversation
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.sources.searcher import Searcher
from fourgot_research.sources.sources import Sources


@dataclass
class ToolContext:
    feed: Feed
    sources: Sources
    searcher: Searcher
    conversation: Conversation
    deadline: Deadline
    friction: list[str]
    calculate: Callable[[str], Awaitable[str]]
    run_lua: Callable[[RunLua], Awaitable[LuaOutput]]
    chunk_bytes: int = 100_000  # of a fetched page; less in a small window
