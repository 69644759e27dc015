"""The time in a place: "time in tokyo", "london time", "3pm est in berlin", "est to ist"."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fourgot.messages.notices import Notice, notice
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.days import day_named, take_day
from fourgot_search.oracles._reading.places import PLACE_NAME, find_place
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.oracles.time.zones import Region, city, clock, find_region

MAX_LENGTH = 120
MIN_POPULATION = 15_000  # there are villages called Java and Python

NOW = r"(?: (?:right )?now| today)?"
NO_PLACE = re.compile(
    rf"(?:what time is it(?: here)?|what time it is|(?:current|local|exact) (?:time|date)"
    rf"|(?:time|date) (?:right now|now|today)|today'?s date|what (?:day|date|year) is (?:it|today)"
    rf"|world clock){NOW}"
)
THE_TIME = re.compile(r"(?i)(?:what(?: i|['’]?)s|tell me) the (?:time|date)\W*")  # "time" alone is a magazine
ABOUT_THE_DATE = re.compile(r"\b(?:day|date|year)\b")
# "time in tokyo"
TIME_IN = re.compile(
    rf"(?:what (?:time|day) is it|what time it is|(?:current |local )?(?:time ?zone|time|date)){NOW}"
    rf"(?: (?P<preposition>in|at))? (?P<place>.+?)(?: time)?{NOW}"
)
# "london time", "utc+2"
PLACE_TIME = re.compile(
    rf"(?:current )?(.+?) (?:local |current )?(?:time ?zone|time{NOW}|now)|((?:utc|gmt) ?[-+].+)"
)
HOUR = (
    r"(?:(?P<hour>\d\d?)(?:[:.h]?(?P<minute>[0-5]\d)(?::00)?)? ?"
    r"(?:(?P<half>[ap])\.?m\b\.?|(?P<sign>h|uhr|o'clock)\b)?|(?P<word>noon|midday|midnight))"
)
# "3pm edt in berlin", "3pm edt utc", "3pm edt"
AT_AN_HOUR = re.compile(
    rf"(?:(?:what time|when) is |(?:when|if) it(?: is|'s) )?{HOUR} ?(?:in |from |\()?"
    r"(?P<source>[^\d\s:.].*?)(?: time)?[,)]?"
    r"(?: (?:(?:(?:is )?what time (?:is it )?)?in|to|into|=|->|→) (?P<target>.+?)(?: time)?"
    r"| (?P<zone>[a-z]{3,4}))?"
)
# "est to ist", "est ist"
BETWEEN = re.compile(
    r"(.+?)(?: time)? (?:to|in|vs|and|->|→) (.+?)"
    r"(?: time)?(?: conversion| converter| now)?|([a-z]{3,4}) ([a-z]{3,4})"
)
# "time difference london new york"
DIFFERENCE = re.compile(
    r"(?:time(?: ?zone)?|hours?) difference (?:between |from |of )?(.+)|(.+) time difference"
)
# Zones have these names, but "christmas time" does not ask about the island.
ORDINARY_WORDS = {
    "christmas", "easter", "wake", "center", "reunion", "resolute", "midway", "oral", "casey", "west", "wet",
}  # fmt: skip
WORLD = (
    "America/Los_Angeles",
    "America/New_York",
    "Europe/London",
    "Europe/Berlin",
    "Asia/Kolkata",
    "Asia/Tokyo",
)


class TimeQuestion(NamedTuple):
    place: Region | str | None  # a bare name is left to the geocoder
    moment: datetime | None = None  # None is now
    source: Region | None = None
    about_the_date: bool = False


def recognise(query: Query) -> TimeQuestion | None:
    text = query.text
    if len(text) > MAX_LENGTH:
        return None
    if NO_PLACE.fullmatch(text) or THE_TIME.fullmatch(query.raw):
        return TimeQuestion(None, about_the_date=bool(ABOUT_THE_DATE.search(text)))
    if any(map(str.isdecimal, text)) or "noon" in text or "mid" in text:
        rest, day = take_day(text)
        if asked := AT_AN_HOUR.fullmatch(rest.removeprefix("at ")):
            return _at_an_hour(asked, day)
    if asked := DIFFERENCE.fullmatch(text):
        return _difference_of(asked[1] or asked[2])
    if (asked := BETWEEN.fullmatch(text)) and (question := _between(asked)):
        return question
    if asked := TIME_IN.fullmatch(text):
        may_be_town = asked["preposition"] == "in" and re.fullmatch(PLACE_NAME, asked["place"])
        place = _region(asked["place"]) or (may_be_town and asked["place"])
        return TimeQuestion(place, about_the_date=bool(ABOUT_THE_DATE.search(text))) if place else None
    if (asked := PLACE_TIME.fullmatch(text)) and (region := _region(asked[1] or asked[2])):
        return TimeQuestion(region)
    return None


def _region(name: str) -> Region | None:
    return None if name in ORDINARY_WORDS else find_region(name)


def _at_an_hour(asked: re.Match[str], day: str) -> TimeQuestion | None:
    wanted = asked["target"] or asked["zone"]
    source, target, hour = find_region(asked["source"]), find_region(wanted or "utc"), _hour(asked)
    if not (source and target and len(source.zones) == 1) or hour is None:
        return None
    is_an_hour = asked["half"] or asked["sign"] or asked["word"] or ":" in asked[0]
    if asked["target"]:  # but not "1945 berlin to moscow"
        is_meant = is_an_hour or _is_abbreviation(source) or (asked["minute"] and source.is_zone_name)
    else:  # "3pm edt" and "3pm edt utc"
        is_meant = is_an_hour and _is_abbreviation(source) and _is_abbreviation(target)
    moment = datetime.now(clock(source.zones[0])).replace(hour=hour, minute=int(asked["minute"] or 0))
    if day:
        moment = datetime.combine(day_named(day, moment.date()), moment.timetz())
    return TimeQuestion(target if wanted else None, moment, source) if is_meant else None


def _hour(asked: re.Match[str]) -> int | None:
    if asked["word"]:
        return 0 if asked["word"] == "midnight" else 12
    hour = int(asked["hour"])
    if not asked["half"]:
        return hour if hour < 24 else None
    return hour % 12 + (12 if asked["half"] == "p" else 0) if 1 <= hour <= 12 else None


def _between(asked: re.Match[str]) -> TimeQuestion | None:
    """Without the word "time", it takes a zone's name: "london to paris" is a journey."""
    source, target = _region(asked[1] or asked[3]), _region(asked[2] or asked[4])
    if not (source and target and len(source.zones) == 1):
        return None
    is_about_time = (
        "time" in asked[0].split()
        or (source.is_zone_name and target.is_zone_name)
        or (" to " in asked[0] and len(target.zones) == 1 and any(map(_is_abbreviation, (source, target))))
    )
    is_journey = asked[0].endswith(" time") and not (source.is_zone_name or " time " in asked[0])
    if is_journey or not is_about_time:
        return None
    return TimeQuestion(target, datetime.now(clock(source.zones[0])), source)


def _difference_of(places: str) -> TimeQuestion | None:
    for gap in re.finditer(r"(?=(,? (?:(?:and|to|vs|-) )?|[-/]))", places):
        source, target = _region(places[: gap.start()]), _region(places[gap.end(1) :])
        if source and target:
            source, target = (source, target) if len(source.zones) == 1 else (target, source)
            if len(source.zones) == 1:
                return TimeQuestion(target, datetime.now(clock(source.zones[0])), source)
    return None


def _is_abbreviation(region: Region) -> bool:
    """Two letters, as in CT and MT, could as well be a state."""
    return region.is_zone_name and region.name.isupper() and len(region.name) > 2


async def answer(question: TimeQuestion, params: Params, upstream: Upstream) -> InstantAnswer | None:
    region, moment, source = question.place, question.moment or datetime.now(UTC), question.source
    if region is None:
        there = moment.astimezone(UTC)
        facts = _facts(_clocks(there, WORLD), there)
        return _told(question, there, "UTC", "UTC", [notice("your-place-is-unknown")], facts)
    if isinstance(region, str):
        place = upstream.allowed and await find_place(region, params, upstream, min_population=MIN_POPULATION)
        if not place or not place.timezone:
            return None
        region = Region(str(place), (place.timezone,))
    clocks = _clocks(moment, region.zones)
    if len(clocks) > 1:
        first, *_, last = sorted(clocks.values(), key=lambda there: there.replace(tzinfo=None))
        line = notice("time-in-a-place", time=f"{first:%H:%M} – {last:%H:%M}", place=region.name)
        text, line = _with_source(question, f"{first:%H:%M} to {last:%H:%M} in {region.name}", line)
        return InstantAnswer("time", text, facts=_facts(clocks, first), line=line)
    ((zone, there),) = clocks.items()
    remarks = []
    if source:
        hours = (there.replace(tzinfo=None) - moment.replace(tzinfo=None)) / timedelta(hours=1)
        remarks.append(notice("time-difference", hours=hours, zone=_describe(source.zones[0], moment)))
    return _told(question, there, _name(region, there), _describe(zone, there), remarks)


def _told(
    question: TimeQuestion,
    there: datetime,
    place: str,
    zone: str,
    remarks: list[Notice],
    facts: tuple[tuple[str, str], ...] = (),
) -> InstantAnswer:
    """It leads with what was asked for, of the time and the date."""
    time, day = f"{there:%H:%M}", notice("calendar-day", day=str(there.date()))
    lead = f"{there:%A}, {there.day} {there:%B %Y}" if question.about_the_date else time
    line = notice("time-in-a-place", time=day if question.about_the_date else time, place=place)
    text, line = _with_source(question, f"{lead} in {place}", line)
    rest = notice("time-and-zone", time=time if question.about_the_date else day, zone=zone)
    return InstantAnswer("time", text, facts=facts, line=line, remarks=(rest, *remarks))


def _with_source(question: TimeQuestion, text: str, line: Notice) -> tuple[str, Notice]:
    if not (question.source and question.moment):
        return text, line
    time, place = f"{question.moment:%H:%M}", _name(question.source, question.moment)
    here = notice("time-in-a-place", time=time, place=place)
    return f"{time} in {place} is {text}", notice("time-in-two-places", here=here, there=line)


def _name(region: Region, moment: datetime) -> str:
    """In summer, "EST" is taken to mean EDT, and the answer says so."""
    return f"{moment:%Z}" if region.is_zone_name and moment.dst() else region.name


def _clocks(moment: datetime, zones: tuple[str, ...]) -> dict[str, datetime]:
    """A large country has many zones; the first with each offset stands for the rest."""
    by_offset: dict[str, tuple[str, datetime]] = {}
    for zone in zones:
        there = moment.astimezone(clock(zone))
        by_offset.setdefault(_offset(there), (zone, there))
    return dict(by_offset.values())


def _facts(clocks: dict[str, datetime], beside: datetime) -> tuple[tuple[str, str], ...]:
    """A clock that shows another day than `beside` says so as a timetable does."""
    other_day = {-1: " −1", 1: " +1"}
    return tuple(
        (
            city(zone),
            f"{there:%H:%M}{other_day.get((there.date() - beside.date()).days, '')} ({_offset(there)})",
        )
        for zone, there in clocks.items()
    )


def _describe(zone: str, moment: datetime) -> str:
    return zone if zone.startswith("UTC") else f"{zone}, {_offset(moment)}"


def _offset(moment: datetime) -> str:
    return f"UTC{moment.isoformat(timespec='minutes')[-6:]}"


ORACLE = Oracle(recognise, answer, network="sometimes", translated=True)
