"""SearXNG's `json_engine` and `xpath` engines as engines without code."""

import re
from typing import Any

from kdl.types import Node

from fourgot_cli.searxng.document import NotCarried, Settings, block, node
from fourgot_cli.searxng.xpath import css

# What SearXNG assumes.
HOURS = {"day": 24, "week": 7 * 24, "month": 30 * 24, "year": 365 * 24}
SAFE_SEARCH = {0: "&filter=none", 1: "&filter=moderate", 2: "&filter=strict"}
FORMAT_FIELD = re.compile(r"\{\{|\}\}|\{(\w+)\}")  # its templates are Python's format strings


def json_engine(entry: Settings) -> list[Node]:
    def path(key: str) -> str:
        written = entry.text(f"{key}_query")
        if re.search(r"[.|{}*]", written):
            raise NotCarried(f"{key}_query names a field with . or another sign in it")
        return written.strip("/").replace("/", ".")

    def text(key: str) -> str:
        found, is_html = path(key), entry.take(f"{key}_html_to_text", bool)
        return f"{found}|html" if found and is_html else found

    def link(key: str) -> str:
        found, prefix = path(key), entry.text(f"{key}_prefix")
        return f"{prefix}{{{found}|raw}}" if found and prefix else found

    return [
        *node("type", "json"),
        *_request(entry),
        *node("results", path("results")),
        *node("link", link("url")),
        *node("title", text("title")),
        *node("snippet", text("content")),
        *node("thumbnail", link("thumbnail")),
        *node("related", path("suggestion")),
    ]


def xpath_engine(entry: Settings) -> list[Node]:
    def optional(key: str, within: str) -> str:
        try:
            place = str(css(written, within)) if (written := entry.peek(key)) else ""
        except NotCarried:  # it stays, to be listed as left over
            return ""
        entry.ignore(key)
        return place

    url, title = entry.text("url_xpath"), entry.text("title_xpath")
    if not url or not title:
        raise NotCarried("it needs url_xpath and title_xpath")
    if written := entry.text("results_xpath"):
        results = css(written).selector
        link, heading = css(url, results), css(title, results)
        fields = [
            *node("snippet", optional("content_xpath", results)),
            *node("thumbnail", optional("thumbnail_xpath", results)),
        ]
    else:  # SearXNG then pairs up separate lists. Only a title that is the link's own text is sure to match.
        link, heading, fields = css(url), css(title), []
        if link.selector != heading.selector:
            raise NotCarried("it has no results_xpath")
        results, link, heading = link.selector, link._replace(selector=""), heading._replace(selector="")
    return [
        *node("type", "html"),
        *node("browser", True),
        *_request(entry),
        *node("results", results),
        # Between braces, a place means its text even for a link.
        *node("link", str(link) if link.attribute else f"{{{link.selector or results}}}"),
        *node("title", str(heading) or results),
        *fields,
        *node("related", optional("suggestion_xpath", "")),
    ]


def _request(entry: Settings) -> list[Node]:
    paging, size, first = (
        entry.take("paging", bool),
        entry.take("page_size", int),
        entry.take("first_page_num", int),
    )
    first = 1 if first is None else first
    by_offset = (size or 1) > 1
    period = entry.text("time_range_url") or "&hours={time_range_val}"
    periods = {
        span: period.replace("{time_range_val}", str(value))
        for span, value in (entry.take("time_range_map", dict) or HOURS).items()
    }
    levels = entry.take("safe_search_map", dict) or SAFE_SEARCH
    entry.ignore("time_range_support", "safesearch")
    # Each of its placeholders: ours, and the settings that ours needs.
    placeholders = {
        "query": ("{query}", []),
        "lang": (
            "{language|or-default}",
            node("replace", "or-default", "^$", entry.text("lang_all") or "en"),
        ),
        "time_range": ("{time-range|period|raw}", _table("period", periods)),
        "safe_search": ("{safesearch|level|raw}", _table("level", levels)),
        "pageno": (
            "{offset}" if by_offset else "{page}",
            node("page-size", size if by_offset else None) + node("count-from", first),
        )
        if paging
        else (str(first), []),
    }
    needed: dict[str, list[Node]] = {}

    def translate(field: re.Match[str]) -> str:
        if not field[1]:
            return field[0][0]
        if field[1] not in placeholders:
            raise NotCarried(f"its request holds the unknown {field[0]}")
        ours, needed[field[1]] = placeholders[field[1]]
        return ours

    url, body = (FORMAT_FIELD.sub(translate, entry.text(key)) for key in ("search_url", "request_body"))
    headers = _texts(entry.take("headers", dict) or {})
    if cookies := _texts(entry.take("cookies", dict) or {}):
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
    return [
        *node("method", "POST" if entry.text("method").upper() == "POST" else None),
        *node("url", url),
        *node("body", body),
        *(Node("header", args=[name, value]) for name, value in headers.items()),
        *(setting for settings in needed.values() for setting in settings),
    ]


def _table(name: str, entries: dict[Any, Any]) -> list[Node]:
    return block("table", [Node(key, args=[value]) for key, value in _texts(entries).items()], name)


def _texts(mapping: dict[Any, Any]) -> dict[str, str]:
    return {str(key): str(value) for key, value in mapping.items() if isinstance(value, str | int | float)}
