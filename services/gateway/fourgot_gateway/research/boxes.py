"""What the oracle box shows of a run: from its record, or from its log while there is none to go by."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from aiohttp import web
from markupsafe import Markup
from msgspec import json

from fourgot.answers import escape, to_markdown
from fourgot.messages.answers import Answer
from fourgot.runlog import RunLog
from fourgot.store import StoreError
from fourgot.store.runs import Run
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.event_relay import INTERRUPTED
from fourgot_gateway.research.markdown import to_html
from fourgot_gateway.research.owners import owns
from fourgot_gateway.research.starting import RUN_ID

THREAD_SHOWN = 10


@dataclass
class Box:
    run: str
    owner: str
    question: str
    parent: str | None = None
    answer: Answer | None = None
    error: str = ""

    @property
    def running(self) -> bool:
        return not (self.answer or self.error)

    @property
    def html(self) -> Markup:
        return to_html(self.answer, self.run) if self.answer else Markup()

    @property
    def markdown(self) -> str:
        return f"# {escape(self.question)}\n\n{to_markdown(self.answer)}\n" if self.answer else ""


def host(url: str) -> str:
    """The site that a source's link leads to."""
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


async def find_box(request: web.Request, run: str) -> Box | None:
    """None for a run that is unknown or someone else's."""
    gateway, record = request.app[GATEWAY], None
    with suppress(StoreError):  # a failing database must not cost the visitor an answer that the log holds
        record = await gateway.runs.get(run)
    box = None
    if record is None or record.outcome == "running":
        box = await _from_log(RunLog(gateway.bus, run), run)
    if record and not box:
        box = _from_record(record)
    return box if box and owns(request, box.owner) else None


async def require_box(request: web.Request, run: str) -> Box:
    if re.fullmatch(RUN_ID, run) and (box := await find_box(request, run)):
        return box
    raise Refusal(
        404,
        "There is no such research. It has expired, was deleted, or belongs to another browser or token.",
    )


async def earlier_in_thread(request: web.Request, box: Box) -> list[Box]:
    """The answers that a follow-up follows, oldest first."""
    thread = [box]
    while thread[0].parent and len(thread) <= THREAD_SHOWN:
        if (parent := await find_box(request, thread[0].parent)) is None or parent.answer is None:
            break
        thread.insert(0, parent)
    return thread[:-1]


def _from_record(record: Run) -> Box:
    answer = record.details.answer
    error = "" if answer else record.details.error or INTERRUPTED
    return Box(record.id, record.owner, record.question, record.parent, answer, error)


async def _from_log(log: RunLog, run: str) -> Box | None:
    if (owner := await log.owner()) is None:
        return None
    box = Box(run, owner, await log.question() or "", await log.parent())
    for event in [] if await log.is_live() else await log.read():
        if event.name == "answer":
            box.answer = json.decode(event.data, type=Answer)
        elif event.name == "error":
            box.error = event.data
    return box
