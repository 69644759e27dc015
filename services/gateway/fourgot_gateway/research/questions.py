"""Reading what a caller wants researched."""

from collections.abc import Mapping

from aiohttp import web

from fourgot.messages.search import SearchRequest
from fourgot_gateway.directory import DIRECTORY
from fourgot_gateway.forms import typed_query
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import Box, require_box
from fourgot_gateway.search.bangs import BANGS
from fourgot_gateway.search.modifiers import read_modifiers
from fourgot_gateway.search.parameters import search_request


async def read_question(request: web.Request, sent: Mapping[str, str], *, for_program: bool) -> SearchRequest:
    """The first page of the search that `/search` would make of the same fields."""
    typed = typed_query(sent)
    engines = await request.app[DIRECTORY].last_known()
    modifiers = read_modifiers(typed, engines, request.app[BANGS], for_program=for_program)
    if not modifiers.query:
        raise Refusal(400, "There is nothing to research. Type a question first.")
    accepted = request.headers.get("Accept-Language", "")
    return search_request({**sent, "pageno": "1"}, modifiers, read_preferences(request), engines, accepted)


async def read_parent(request: web.Request, sent: Mapping[str, str]) -> Box | None:
    """The caller's own run that this question follows up, if it names one."""
    if not (run := sent.get("parent")):
        return None
    parent = await require_box(request, run)
    if parent.answer is None:
        raise Refusal(400, "Only research that has an answer can be followed up. Ask it as a new question.")
    return parent
