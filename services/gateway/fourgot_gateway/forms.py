"""Reading what a request sent."""

from collections.abc import Mapping

from aiohttp import web

from fourgot.messages.search import MAX_QUERY_LENGTH
from fourgot_gateway.i18n import _
from fourgot_gateway.labels import number
from fourgot_gateway.refusals import Refusal


async def fields(request: web.Request) -> dict[str, str]:
    """The URL's fields and, winning over them, those of a posted form."""
    sent = dict(request.query)
    if request.method == "POST":
        try:
            form = await request.post()
        except (ValueError, LookupError):
            raise Refusal(400, _("The form cannot be read. Send it URL-encoded, in UTF-8.")) from None
        sent |= {name: value for name, value in form.items() if isinstance(value, str)}
    return sent


def typed_query(sent: Mapping[str, str]) -> str:
    typed = sent.get("q", "")
    if len(typed) > MAX_QUERY_LENGTH:
        sizes = {"length": number(len(typed)), "most": number(MAX_QUERY_LENGTH)}
        raise Refusal(400, _("The query has %(length)s characters, and the limit is %(most)s.", **sizes))
    return typed


def is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1", "yes", "on")


def whole_number(text: str) -> int:
    """0 for anything else."""
    return int(text) if text.isdecimal() and len(text) < 7 else 0


def page_number(request: web.Request) -> int:
    return whole_number(request.query.get("page", "")) or 1
