"""A search for programs: JSON, RSS and CSV, with the fields and content types of SearXNG's."""

import csv
import io
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import format_datetime
from urllib.parse import urlencode

from aiohttp import web
from msgspec import json

from fourgot.messages.search import SearchRequest, SearchUpdate
from fourgot.web import urls
from fourgot_gateway.downloads import csv_cell, download
from fourgot_gateway.pages import render
from fourgot_gateway.search import searxng

COLUMNS = "title,url,content,host,engine,score,type\r\n"
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_json(request: web.Request, search: SearchRequest, update: SearchUpdate) -> web.Response:
    body = json.encode(searxng.response(search.query, update))
    return web.Response(body=body, content_type="application/json")


def as_rss(request: web.Request, search: SearchRequest, update: SearchUpdate) -> web.Response:
    items = [(hit.result, _feed_date(hit.result.published)) for hit in update.hits]
    link = f"/search?{urlencode({'q': search.query})}"
    feed = render(request, "search/feed.xml", search=search, items=items, link=link)
    return web.Response(text=NOT_XML.sub("", feed), content_type="text/xml")


def as_csv(request: web.Request, search: SearchRequest, update: SearchUpdate) -> web.Response:
    found = searxng.response(search.query, update)
    rows: list[list[str | float]] = [
        [
            one["title"],
            one["url"],
            one["content"],
            urls.split(one["url"])[0],
            one["engine"],
            one["score"],
            "result",
        ]
        for one in found["results"]
    ]
    for kind in ("answer", "suggestion", "correction"):
        rows += [[text, "", "", "", "", "", kind] for text in found[f"{kind}s"]]
    table = io.StringIO()
    csv.writer(table, quoting=csv.QUOTE_NONNUMERIC).writerows(map(csv_cell, row) for row in rows)
    return download("results.csv", "application/csv; charset=utf-8", (COLUMNS + table.getvalue()).encode())


FORMATS: dict[str, Callable[[web.Request, SearchRequest, SearchUpdate], web.Response]] = {
    "json": as_json,
    "rss": as_rss,
    "csv": as_csv,
}


def _feed_date(published: str) -> str:
    with suppress(ValueError):
        moment = datetime.fromisoformat(published)
        return format_datetime(moment.replace(tzinfo=moment.tzinfo or UTC))
    return ""
