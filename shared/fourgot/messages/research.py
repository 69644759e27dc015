"""Messages to and from the research agent."""

from types import NoneType
from typing import Literal

from msgspec import Struct

from fourgot.config.research import DEFAULT_PROFILE
from fourgot.messages import Endpoint
from fourgot.messages.notices import Notice
from fourgot.messages.search import Lens, SearchRequest
from fourgot.tiers import Tier

# With their data as a run's log holds it. The gateway words the notices for its clients.
EventName = Literal[
    "message",  # JSON: a Notice of progress, from the server or the model's send()
    "eta",  # JSON: an Eta
    "plan",  # JSON: a deep report's Plan, whole each time
    "source",  # JSON: a Source that has been read
    "delta",  # text: more of the answer, as it is written
    "reset",  # empty: the deltas so far were not the answer after all
    "answer",  # JSON: the checked Answer, just before `done`
    "done",  # JSON: the same, which clients get as Markdown; ends the run
    "error",  # JSON: a Notice of what went wrong and what to do next; ends the run
]
LAST_EVENTS = ("done", "error")


Depth = Literal["normal", "deep"]


class Exchange(Struct):
    """An earlier question of a conversation, and its answer."""

    question: str
    answer: str = ""


class ResearchRequest(Struct, omit_defaults=True):
    """It is also stored with its run, so rename no field."""

    run: str
    owner: str
    question: str
    search: SearchRequest  # the search that the visitor just saw, with its bang, filters and lens
    parent: str | None = None  # the run that this one follows up
    thread: str = ""  # of a follow-up; any other run begins a thread that takes its id
    depth: Depth = "normal"
    profile: str = DEFAULT_PROFILE
    uploads: tuple[str, ...] = ()  # file names; the files are in the database, under this run
    web: bool = False  # search the web too, although the thread has files
    earlier: tuple[Exchange, ...] = ()  # from a chat client, which keeps its conversation itself
    context: str = ""  # the rest of a long message, which no engine sees
    answer_language: str | None = None  # of a written answer; None for the question's
    instructions: str = ""  # the person's standing wishes for written answers
    quotes_only: bool = False  # the caller may not use the operator's language model or tools
    barred_profiles: tuple[str, ...] = ()  # nor these, as fallbacks
    seconds: float | None = None  # can shorten the configured deadline
    token: str | None = None  # the id of the person whose allowance it spends
    tokens_per_day: int | None = None  # that allowance
    locked_sites: Lens = Lens()  # the admin's: unlike a chosen lens, it holds for the caller's own links too
    tier: Tier | None = None  # the caller's, which decides the fallbacks that it may use


class Eta(Struct):
    seconds: int
    job: Notice


class Event(Struct, array_like=True):
    sequence: int  # from 1, without gaps
    name: EventName
    data: str


RESEARCH = Endpoint("research-agent", "research", ResearchRequest, NoneType, job=True)
# The agent queues this for itself, as a job that is run again if its process dies.
DEEP_REPORT = Endpoint("research-agent", "deep_report", ResearchRequest, NoneType)
