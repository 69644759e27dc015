"""Messages to and from the research agent."""

from types import NoneType
from typing import Literal

from msgspec import Struct

from fourgot.messages import Endpoint
from fourgot.messages.search import SearchRequest

EventName = Literal[
    "message",  # text: progress, from the server or the model's send()
    "eta",  # JSON: {"seconds", "job"}
    "source",  # JSON: a Source that has been read
    "delta",  # text: more of the answer, as it is written
    "reset",  # empty: the deltas so far were not the answer after all
    "answer",  # JSON: the checked Answer, just before `done`
    "done",  # Markdown: the answer and its source list; ends the run
    "error",  # text: what went wrong and what to do next; ends the run
]
LAST_EVENTS = ("done", "error")


class ResearchRequest(Struct):
    run: str
    owner: str
    question: str
    search: SearchRequest  # the search that the visitor just saw
    parent: str | None = None  # the run that this one follows up


class Event(Struct, array_like=True):
    sequence: int  # from 1, without gaps
    name: EventName
    data: str


RESEARCH = Endpoint("research-agent", "research", ResearchRequest, NoneType, job=True)
