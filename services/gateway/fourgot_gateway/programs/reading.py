"""`GET /api/v1/read`. The research agent does the fetching."""

import re

from aiohttp import web
from msgspec import json

from fourgot.bus import NoReply
from fourgot.messages.reading import READ_PAGE, PageChunk, ReadRequest
from fourgot.web.guarded import MAX_URL_LENGTH
from fourgot_gateway.context import GATEWAY, SNAPSHOT
from fourgot_gateway.limits import allowance
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.starting import admit

READ_SECONDS = 25
SCHEME = re.compile(r"[a-z][a-z+.-]*:(?!\d)", re.IGNORECASE)  # before digits, a colon marks a port
WEB_ADDRESS = re.compile(r"https?://[^\x00-\x20<>\"/?#]+(?:[/?#]|$)", re.IGNORECASE)


async def read(request: web.Request) -> web.Response:
    chunk = request.query.get("chunk", "").strip() or "1"
    if not re.fullmatch("[1-9][0-9]{0,5}", chunk):
        raise Refusal(400, "chunk must be a whole number, from 1.")
    page = await read_page(request, request.query.get("url", ""), int(chunk))
    return web.Response(body=json.encode(page), content_type="application/json")


async def read_page(request: web.Request, url: str, chunk: int) -> PageChunk:
    admit(request)
    asked = ReadRequest(_checked(url.strip()), chunk)
    per_minute = request[SNAPSHOT].config.server.reads_per_minute
    async with allowance(request, "page reads", allowed=per_minute, per_seconds=60):
        try:
            page = await request.app[GATEWAY].bus.call(READ_PAGE, asked, timeout=READ_SECONDS)
        except NoReply:  # the fetch was made, so it counts
            page = "timed out"
    if isinstance(page, str):
        raise Refusal(422, f"The page could not be read: {page}.")
    if chunk > page.chunks:
        raise Refusal(400, f"chunk must be from 1 to {page.chunks} for this page.")
    return page


def _checked(url: str) -> str:
    if not url:
        raise Refusal(400, "There is nothing to read. Give a url.")
    if len(url) > MAX_URL_LENGTH:
        raise Refusal(400, f"The url is longer than {MAX_URL_LENGTH:,} characters.")
    url = url if SCHEME.match(url) else f"https://{url}"
    if not WEB_ADDRESS.match(url):
        raise Refusal(400, "Only http and https URLs can be read, such as https://example.org/page.")
    return url
