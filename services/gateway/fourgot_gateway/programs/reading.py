"""`GET /api/v1/read`. The research agent does the fetching."""

import re
from collections.abc import Mapping

from aiohttp import web
from msgspec import json

from fourgot.bus import NoReply
from fourgot.messages.notices import notice
from fourgot.messages.reading import READ_PAGE, READ_PAGE_SECONDS, NotRead, PageChunk, ReadRequest
from fourgot.messages.search import MAX_QUERY_LENGTH
from fourgot_gateway.access import signed_in
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.library.saving import require_item
from fourgot_gateway.limits import allowance
from fourgot_gateway.notices import word
from fourgot_gateway.preferences.locks import refuse_locked_site
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.starting import admit
from fourgot_gateway.typed_urls import typed_url

MARGIN_SECONDS = 20
LIBRARY_ITEM = re.compile(r"/library/(\w+)(?:#|$)")
LEFT_OUT = ("", "0", "null")


async def read(request: web.Request) -> web.Response:
    page = await read_page(request, request.query)
    return web.Response(body=json.encode(page), content_type="application/json")


async def read_page(request: web.Request, sent: Mapping[str, str]) -> PageChunk:
    asked = _read_request(sent)
    if item := LIBRARY_ITEM.match(asked.url.removeprefix(request[VISITOR].url(""))):
        await require_item(request, item[1])
        asked.person = signed_in(request).id
    else:
        admit(request)
        refuse_locked_site(request, asked.url)
    per_minute = request[SNAPSHOT].config.server.reads_per_minute
    async with allowance(request, "page reads", allowed=per_minute, per_seconds=60):
        try:
            page = await request.app[GATEWAY].bus.call(
                READ_PAGE, asked, timeout=READ_PAGE_SECONDS + MARGIN_SECONDS
            )
        except NoReply:  # the fetch was made, so it counts
            page = NotRead(notice("fetch-timed-out"))
    if isinstance(page, NotRead):
        raise Refusal(422, _("The page could not be read: %(reason)s.", reason=word(page.reason)))
    if not asked.person:
        refuse_locked_site(request, page.url)
    if asked.chunk > page.chunks:
        raise Refusal(400, f"chunk must be from 1 to {page.chunks} for this page.")
    return page


def _read_request(sent: Mapping[str, str]) -> ReadRequest:
    given = {name: text.strip() for name, text in sent.items() if text.strip().lower() not in LEFT_OUT}
    if not re.fullmatch("[1-9][0-9]{0,5}", chunk := given.get("chunk", "1")):
        raise Refusal(400, "chunk must be a whole number, from 1.")
    if len(find := given.get("find", "")) > MAX_QUERY_LENGTH:
        raise Refusal(400, f"find is longer than {MAX_QUERY_LENGTH:,} characters.")
    if (links := given.get("links", "false").lower()) not in ("true", "1", "false"):
        raise Refusal(400, "links must be true or false.")
    return ReadRequest(typed_url(given.get("url", "")), int(chunk), find, links != "false")
