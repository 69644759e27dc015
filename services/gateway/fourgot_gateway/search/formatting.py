"""Dates, lengths and names, as a result shows them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from babel.dates import format_timedelta

from fourgot_gateway.i18n import language
from fourgot_gateway.labels import day

MAX_AUTHORS = 4
RECENT_SECONDS = 7 * 86400


def when(published: str, now: datetime) -> str:
    """How long ago a recent time was, else the date. A year or a month stays as it is."""
    try:
        moment = datetime.fromisoformat(published)
    except ValueError:
        return published
    age = (now - moment.replace(tzinfo=moment.tzinfo or UTC)).total_seconds()
    if "T" in published and 0 <= age < RECENT_SECONDS:
        ago = timedelta(seconds=-max(age, 60))
        return format_timedelta(ago, "minute", threshold=1, add_direction=True, locale=language.get())
    return day(moment)


def clock(seconds: int) -> str:
    if seconds <= 0:
        return ""
    hours, minutes, seconds = seconds // 3600, seconds // 60 % 60, seconds % 60
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def byline(authors: Sequence[str]) -> str:
    if len(authors) > MAX_AUTHORS:
        return f"{', '.join(authors[: MAX_AUTHORS - 1])} et al."
    return ", ".join(authors)
