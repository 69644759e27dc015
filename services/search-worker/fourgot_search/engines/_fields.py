"""Dates, durations and XML text, as the engines of the special categories meet them."""

import re
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from xml.etree.ElementTree import Element

from fourgot_search.engines import DAYS, Query


def since(query: Query) -> date | None:
    """The first day of the query's time range."""
    return datetime.now(UTC).date() - timedelta(DAYS[query.time_range]) if query.time_range else None


def from_unix_time(seconds: float | None) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds else ""


def from_feed_time(text: str) -> str:
    try:
        return parsedate_to_datetime(text).isoformat()
    except ValueError:
        return ""


def duration(clock: str | None) -> int:
    """The seconds in "1:02:03". A live stream has a word there instead."""
    if not clock or not re.fullmatch(r"\d+(:\d\d){1,2}", clock):
        return 0
    return sum(int(part) * 60**place for place, part in enumerate(reversed(clock.split(":"))))


def xml_text(element: Element, path: str) -> str:
    """All the text at `path`, markup such as <i> aside, or "" if nothing is there."""
    return " ".join("".join(found.itertext()) for found in element.iterfind(path))


def xml_items(root: Element, expected: str, path: str) -> list[Element]:
    """An error page can be XML too, and must not pass for a list with nothing in it."""
    if root.tag.rpartition("}")[2] != expected:
        raise ValueError(f"not a <{expected}>")
    return root.findall(path)
