"""What the oracle box shows of a run: from its record, or from its log while there is none to go by."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from fourgot.messages.answers import Answer
from fourgot.messages.notices import Notice, notice
from fourgot.messages.reports import Plan
from fourgot.messages.research import ResearchRequest
from fourgot.research.markdown import escape, to_markdown
from fourgot.research.runlog import RunLog
from fourgot.store import StoreError
from fourgot.store.runs import Run
from fourgot.store.threads import Thread
from fourgot_gateway.context import GATEWAY, Gateway
from fourgot_gateway.i18n import N_, _
from fourgot_gateway.notices import word
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.deletions import is_deleted
from fourgot_gateway.research.owners import owns
from fourgot_gateway.research.wording import worded

RUN_ID = r"[0-9a-f]{32}"
PAUSE_SECONDS = 24 * 3600  # how long past its deadline a deep report waits for an agent
STOPPED = notice("research-stopped")
INTERRUPTED = notice("research-interrupted")
NO_SUCH_RUN = N_("There is no such research. It has expired, was deleted, or belongs to someone else.")
# The box has a button or a link for each of these, in place of its sentence.
OFFERS = ("web-not-searched", "sign-in-for-more")


@dataclass
class Box:
    asked: ResearchRequest
    started: float = 0  # 0 for a run that the database does not have
    answer: Answer | None = None
    failure: Notice | None = None
    plan: Plan | None = None
    paused: bool = False  # a deep report that has lost its agent, and goes on when one takes it up
    stopping: bool = False  # a deep report that is ending early
    record: Thread | None = None  # of its thread, which has the name, the pin and the shared link

    @property
    def run(self) -> str:
        return self.asked.run

    @property
    def thread(self) -> str:
        return self.asked.thread or self.run

    @property
    def question(self) -> str:
        return self.asked.question

    @property
    def deep(self) -> bool:
        return self.asked.depth == "deep"

    @property
    def saved(self) -> bool:
        return self.started > 0

    @property
    def running(self) -> bool:
        return not (self.answer or self.failure)

    @property
    def error(self) -> str:
        return word(self.failure) if self.failure else ""

    @property
    def can_try_again(self) -> bool:
        return self.failure is not None and self.failure.code not in ("upload-unreadable", "uploads-are-gone")

    @property
    def note(self) -> str:
        if self.answer and self.answer.notices:
            return " ".join(dict.fromkeys(word(n) for n in self.answer.notices if n.code not in OFFERS))
        return self.answer.note if self.answer else ""

    @property
    def markdown(self) -> str:
        heading = f"# {escape(self.question)}\n"
        return f"{heading}\n{to_markdown(self.answer, _)}\n" if self.answer else heading

    def has_notice(self, code: str) -> bool:
        return self.answer is not None and any(each.code == code for each in self.answer.notices)


async def load_box(gateway: Gateway, run: str) -> Box | None:
    """None for a run that is unknown or deleted. It may be anyone's."""
    record = thread = None
    with suppress(StoreError):  # a failing database must not cost the visitor an answer that the log holds
        record = await gateway.runs.get(run, with_sources=False)
        thread = await gateway.threads.get(record.thread) if record else None
    box = await box_of(gateway, record) if record else await _from_log(RunLog(gateway.bus, run))
    if box is None or await is_deleted(gateway, box.thread):
        return None
    box.record = thread
    return box


async def find_box(request: web.Request, run: str) -> Box | None:
    """None for a run that is unknown or someone else's."""
    box = await load_box(request.app[GATEWAY], run) if re.fullmatch(RUN_ID, run) else None
    return box if box and owns(request, box.asked.owner) else None


async def require_box(request: web.Request, run: str) -> Box:
    if box := await find_box(request, run):
        return box
    raise Refusal(404, _(NO_SUCH_RUN))


async def require_saved_thread(request: web.Request) -> Thread:
    """The caller's thread that holds the run in the path."""
    if thread := (await require_box(request, request.match_info["run"])).record:
        return thread
    raise Refusal(409, _("This research has not been saved. Export it instead."))


async def recorded_boxes(gateway: Gateway, thread: str) -> list[Box]:
    return [await box_of(gateway, record) for record in await gateway.threads.runs(thread)]


async def thread_of(gateway: Gateway, box: Box) -> list[Box]:
    """All runs of the box's thread, oldest first. The agent may not have recorded this one yet."""
    boxes = []
    with suppress(StoreError):
        boxes = await recorded_boxes(gateway, box.thread)
    return boxes if any(other.run == box.run for other in boxes) else [*boxes, box]


async def turns_of(gateway: Gateway, box: Box) -> list[Box]:
    """The thread as it is shown: its answers and its last run. An earlier attempt is not a question."""
    *earlier, last = await thread_of(gateway, box)
    last.record = box.record
    return [*(each for each in earlier if each.answer), last]


async def box_of(gateway: Gateway, record: Run) -> Box:
    details = record.details
    answer = details.answer and worded(details.answer)
    box = Box(details.request, record.started, answer, details.failure, details.plan)
    if record.outcome == "running":
        log = RunLog(gateway.bus, record.id)
        box.stopping = box.deep and await log.stopping()
        if await log.is_live():
            return box
        await _read_ending(box, log)
        box.paused = box.running and box.deep and time.time() < record.deadline + PAUSE_SECONDS
        if box.running and not box.paused:
            with suppress(StoreError):  # its agent is gone, and so cannot say so
                await gateway.runs.interrupt(record.id)
    if box.running and not box.paused:
        box.failure = INTERRUPTED
    return box


async def _from_log(log: RunLog) -> Box | None:
    if (asked := await log.request()) is None:
        return None
    box = Box(asked)
    if not await log.is_live():
        await _read_ending(box, log)
        if box.running:
            box.failure = INTERRUPTED
    return box


async def _read_ending(box: Box, log: RunLog) -> None:
    ending = await log.ending()
    if isinstance(ending, Answer):
        box.answer = worded(ending)
    else:
        box.failure = ending
