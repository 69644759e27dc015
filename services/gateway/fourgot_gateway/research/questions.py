"""Reading what a caller wants researched."""

import math
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import get_args

from aiohttp import web
from msgspec.structs import replace

from fourgot.config.research import DEFAULT_PROFILE
from fourgot.messages.research import Depth, ResearchRequest
from fourgot.text.remarks import is_thanks
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.forms import is_true
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import Box, require_box, thread_of
from fourgot_gateway.research.profiles import may_use
from fourgot_gateway.research.uploads import Upload
from fourgot_gateway.search.parameters import read_search

MAX_THREAD_LENGTH = 100
DEPTHS: dict[str, Depth] = {name: name for name in get_args(Depth)}


class Thanks(Refusal):
    """A follow-up that asks nothing. A chat can give the reason as its reply."""

    def __init__(self) -> None:
        super().__init__(400, _("You are welcome. That asks nothing, so no research was started."))


def new_run_id() -> str:
    return secrets.token_hex(16)


async def read_question(
    request: web.Request, sent: Mapping[str, str], uploads: Sequence[Upload], owner: str, *, for_program: bool
) -> ResearchRequest:
    """A follow-up has its thread's owner and, where `sent` is silent, its parent's filters and profile."""
    sent = {name: value for name, value in sent.items() if not _is_left_out(name, value)}
    sent["q"] = _typed_question(sent, uploads)
    parent = await _read_parent(request, sent)
    if parent and not uploads and is_thanks(sent["q"]):
        raise Thanks
    if parent:
        sent = _inherited(request, parent.asked, sent) | sent
    search = await read_search(request, sent | {"pageno": "1"}, for_program=for_program)
    if not search.query:
        reason = "There is nothing to research. Send a question as q; JSON needs its Content-Type."
        raise Refusal(400, reason, on_page=_("There is nothing to research. Type a question first."))
    if not (depth := DEPTHS.get(sent.get("depth", "normal").strip().lower())):
        raise Refusal(400, "depth must be normal or deep.")
    asked = ResearchRequest(
        new_run_id(),
        owner,
        search.query,
        search,
        depth=depth,
        profile=sent.get("profile", DEFAULT_PROFILE).strip(),
        uploads=tuple(upload.name for upload in uploads),
        web=is_true(sent.get("web", "")),
        seconds=_seconds(sent["seconds"]) if "seconds" in sent else None,
    )
    if parent:
        search = search if search.lens.name else replace(search, lens=parent.asked.search.lens)
        return replace(
            asked, owner=parent.asked.owner, search=search, parent=parent.run, thread=parent.thread
        )
    return asked


def _is_left_out(name: str, value: str) -> bool:
    """Clients fill the arguments that they do not need. But 0 is a question, and a level of safe search."""
    return not value.strip() or (name not in ("q", "safesearch") and value.strip() in ("0", "null"))


def _seconds(sent: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(sent)) < math.inf:
            return seconds
    raise Refusal(400, "seconds must be a number above 0.")


def _typed_question(sent: Mapping[str, str], uploads: Sequence[Upload]) -> str:
    """With a page or files and no question, it is a summary that is wanted."""
    question, url = sent.get("q", ""), sent.get("url", "")
    if not question and (url or uploads):
        question = f"Summarise {', '.join(upload.name for upload in uploads)}"
    return f"{question} {url}".strip()


async def _read_parent(request: web.Request, sent: Mapping[str, str]) -> Box | None:
    if "parent" not in sent:
        return None
    parent = await require_box(request, sent["parent"].strip())
    if parent.answer is None:
        raise Refusal(
            400, _("Only research that has an answer can be followed up. Ask it as a new question.")
        )
    if sum(bool(box.answer) for box in await thread_of(request.app[GATEWAY], parent)) >= MAX_THREAD_LENGTH:
        raise Refusal(
            400,
            _(
                "This thread has %(most)s questions, which is the limit. Start another.",
                most=MAX_THREAD_LENGTH,
            ),
        )
    return parent


def _inherited(request: web.Request, parent: ResearchRequest, sent: Mapping[str, str]) -> dict[str, str]:
    """The fields that would ask as the parent did. Its bang has become categories or engines."""
    search = parent.search
    fields = {
        "language": search.params.language,
        "safesearch": str(search.params.safesearch),
    }
    dates = {
        "time_range": search.params.time_range or "",
        "since": search.params.since,
        "until": search.params.until,
    }
    if not dates.keys() & sent.keys():
        fields |= dates
    if "categories" not in sent and "engines" not in sent:
        fields |= {"categories": ",".join(search.categories), "engines": ",".join(search.engines)}
    if may_use(request, parent.profile):
        fields["profile"] = parent.profile
    return fields
