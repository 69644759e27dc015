"""Counting days: "days between 2024-01-15 and 3 march 2025", "days until christmas", "90 days from today"."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from fourgot.messages.notices import Notice, notice
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.days import DAY, day_named
from fourgot_search.oracles._upstream import Upstream

MAX_LENGTH = 120

# Reading a date is slow, so only queries with one of these are tried.
MAY_BE_ASKED = re.compile(r"day|week|how long|\d{4}-\d\d-\d\d|between.*\d.* and .*\d")
COUNT = (
    r"(?:how many (?:more )?|number of |count |difference in )?"
    r"(?:days?|weeks?|how long|time|(?:date )?difference)"
    r"(?: (?:is it|(?:are|is|were)(?: there)?|has it been|have passed|(?:are )?(?:left|remaining)))?"
)
BETWEEN = (
    re.compile(rf"{COUNT} (?:between |from )?(.+?) (?:and|to|until|till|-) (.+)"),
    re.compile(r"(?:from )?(.+?) (?:to|until|minus|-) (.+?) (?:(?:in|(?:is )?how many) )?(?:days|weeks)"),
    re.compile(r"(\d{4}-\d\d-\d\d) (?:to|minus|-) (\d{4}-\d\d-\d\d)"),
)
FROM_TODAY = re.compile(rf"{COUNT} (?:(until|till|til|to|before)|since|from|ago (?:was|is)) (.+)")
WEEKDAY_OF = re.compile(r"(?:what |which )?(?:day(?: of the week| of week)?|weekday) (?:is|was|will be) (.+)")
STEP = r"(?P<count>\d{1,5}|\d\d?,\d{3}) (?P<unit>day|week)s?"
WHAT_DATE = r"(?:what )?(?:date|day) (?:is it |is |was |will it be )?"
SHIFTS = (
    re.compile(rf"(?:{WHAT_DATE})?{STEP} (?P<way>from|after|before|ago(?=$)) ?(?P<day>(?<=ago)|.+)"),
    re.compile(rf"{WHAT_DATE}(?P<way>in) {STEP}(?P<day>)"),
    re.compile(rf"(?P<day>.+?) ?(?P<way>[-+]|plus|minus) ?{STEP}"),
)

NEAR_DAYS = {"today": 0, "now": 0, "tomorrow": 1, "yesterday": -1}
HOLIDAYS = {
    "christmas": "25 dec", "christmas day": "25 dec", "xmas": "25 dec", "christmas eve": "24 dec",
    "new year": "1 jan", "new years": "1 jan", "new years day": "1 jan", "new years eve": "31 dec",
    "end year": "31 dec", "halloween": "31 oct", "valentines day": "14 feb",
}  # fmt: skip
DECORATION = re.compile(
    r"^(?:mon|tues|wednes|thurs|fri|satur|sun)day,? |(?<=\d)(?:st|nd|rd|th)\b|\b(?:the|of) |[,']"
    r"|(?<=[a-z])\.|\.(?= )|(?<=sep)t\b"
)
IN_WORDS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
UNAMBIGUOUS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", *IN_WORDS)
MONTH_FIRST, DAY_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"), ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")


def recognise(query: Query) -> InstantAnswer | None:
    """The finished answer, since only reading the dates tells whether a query has any."""
    if len(query.text) > MAX_LENGTH or not MAY_BE_ASKED.search(query.text):
        return None
    # Both of a query's dates are read in the same order, and the answer spells them out.
    orders = (
        [MONTH_FIRST, DAY_FIRST] if query.language in ("", "all", "en", "en-US") else [DAY_FIRST, MONTH_FIRST]
    )
    for order in orders:
        with suppress(ValueError, OverflowError):
            return _work_out(query.text, Calendar(datetime.now(UTC).date(), order))
    return None


class Calendar:
    def __init__(self, today: date, order: tuple[str, ...]) -> None:
        self.today = today
        self._formats = (*UNAMBIGUOUS, *order)

    def read(self, text: str, near: date, way: int = 1) -> date:
        """A day with no year is the first one from `near` on, or going back. Raises ValueError."""
        text = DECORATION.sub("", text)
        if text in NEAR_DAYS:
            return self.today + timedelta(NEAR_DAYS[text])
        if way > 0 and (named := DAY.fullmatch(text)):
            return day_named(named[1], self.today)
        name, _, year = text.rpartition(" ")
        text = HOLIDAYS.get(text) or (f"{HOLIDAYS[name]} {year}" if name in HOLIDAYS else text)
        if day := _parse(text, self._formats):
            return day
        for years in range(9):  # the longest wait for a 29 February
            day = _parse(f"{text} {near.year + way * years}", IN_WORDS)
            if day and way * (day - near).days >= 0:
                return day
        raise ValueError


def _parse(text: str, formats: tuple[str, ...]) -> date | None:
    for each in formats:
        with suppress(ValueError):
            return datetime.strptime(text, each).date()
    return None


def _work_out(text: str, calendar: Calendar) -> InstantAnswer | None:
    today = calendar.today
    new_year, in_weeks = today.replace(month=1, day=1), "weeks" in text
    for pattern in SHIFTS:
        if asked := pattern.fullmatch(text):
            start = calendar.read(asked["day"] or "today", new_year)
            days = int(asked["count"].replace(",", "")) * (7 if asked["unit"] == "week" else 1)
            is_before = asked["way"] in ("before", "ago", "-", "minus")
            end = start + timedelta(-days if is_before else days)
            return _day(end, notice("days-from-a-day", days=(end - start).days, start=str(start)))
    for pattern in BETWEEN:
        if asked := pattern.fullmatch(text):
            if re.search(r"\d{4}", asked[2]) or asked[2] in NEAR_DAYS:
                end = calendar.read(asked[2], today)
                return _span(calendar.read(asked[1], end, -1), end, in_weeks)
            start = calendar.read(asked[1], new_year)
            return _span(start, calendar.read(asked[2], start), in_weeks)
    if asked := FROM_TODAY.fullmatch(text):
        day = calendar.read(asked[2], today, 1 if asked[1] else -1)
        return _span(today, day, in_weeks, notice("today-is-in-utc"))
    if asked := WEEKDAY_OF.fullmatch(text):
        day = calendar.read(asked[1], today, -1 if " was " in text else 1)
        return _day(day)
    return None


def _day(day: date, *remarks: Notice) -> InstantAnswer:
    line = notice("calendar-day", day=str(day))
    return InstantAnswer("dates", f"{day:%A}, {_spelled(day)}", line=line, remarks=remarks)


def _span(one: date, other: date, in_weeks: bool, *remarks: Notice) -> InstantAnswer:
    start, end = sorted((one, other))
    days = (end - start).days
    in_weeks &= days >= 7
    parts = zip(divmod(days, 7), ("week", "day"), strict=True)
    length = " and ".join(_count(*part) for part in parts if part[0]) if in_weeks else _count(days, "day")
    also = [notice("the-same-span", days=days, in_weeks=int(not in_weeks))] if days >= 7 else []
    return InstantAnswer(
        "dates",
        f"{length} from {_spelled(start)} to {_spelled(end)}",
        line=notice("span-of-days", days=days, first=str(start), last=str(end), in_weeks=int(in_weeks)),
        remarks=(*also, notice("the-last-day-is-not-counted"), *remarks),
    )


def _count(count: int, unit: str) -> str:
    return f"{count} {unit}{'' if count == 1 else 's'}"


def _spelled(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


async def answer(finished: InstantAnswer, params: Params, upstream: Upstream) -> InstantAnswer:
    return finished


ORACLE = Oracle(recognise, answer, translated=True)
