"""Dates, countries, durations and XML text, as engines send and meet them."""

import re
from calendar import timegm
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache
from xml.etree.ElementTree import Element

from fourgot_search.engines import DAYS, Query

DAYS_IN = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}


def since(query: Query) -> date | None:
    """The first day of the query's time range, or of its dates."""
    if query.dates:
        return query.dates[0]
    return datetime.now(UTC).date() - timedelta(DAYS[query.time_range]) if query.time_range else None


def until(query: Query) -> date | None:
    return query.dates[1] if query.dates else None


def unix_time(day: date | None, *, at_end: bool = False) -> int | None:
    return timegm(day.timetuple()) + (86399 if at_end else 0) if day else None


def from_unix_time(seconds: float | None) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds else ""


def iso_date(text: str) -> str:
    """ISO 8601, from that, Unix time, a feed's form, "Oct 20, 2026" or "3 days ago". Otherwise ""."""
    text = text.strip()
    if re.fullmatch(r"(19|20)\d{6}", text):  # 20261020
        return f"{text[:4]}-{text[4:6]}-{text[6:]}"
    if unix := re.fullmatch(r"(\d{5,10})(\d{3}|\.\d+)?", text):  # seconds, or milliseconds
        return from_unix_time(int(unix[1]))
    if re.match(r"\d{4}($|-\d\d)", text):
        return text
    if ago := re.fullmatch(r"(\d{1,3}) (minute|hour|day|week|month|year)s? ago", text):
        return (datetime.now(UTC) - timedelta(int(ago[1]) * DAYS_IN[ago[2]])).date().isoformat()
    for layout in ("%b %d, %Y", "%B %d, %Y"):
        with suppress(ValueError):
            return datetime.strptime(text, layout).date().isoformat()
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).isoformat()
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


def country(query: Query) -> str:
    """The query's region, or else the main country of its language, or else ""."""
    return query.region or (query.language and main_country(query.language))


@cache
def main_country(language: str) -> str:
    from babel.core import get_global, parse_locale

    territory = parse_locale(get_global("likely_subtags").get(language, "und"))[1] or ""
    return territory if territory.isalpha() else ""  # Esperanto's is "001", the world
