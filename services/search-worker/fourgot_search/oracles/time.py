"""The time in a place: "time in tokyo", "london time", "3pm est in berlin", "est to ist"."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._places import PLACE_NAME, find_place
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.oracles._zones import Region, city, clock, find_region

MAX_LENGTH = 120
MIN_POPULATION = 15_000  # there are villages called Java and Python

NOW = r"(?: (?:right )?now| today)?"
NO_PLACE = re.compile(
    rf"(?:what time is it|what time it is|(?:current|local|exact) (?:time|date)"
    rf"|(?:time|date) (?:right now|now|today)|today'?s date|what (?:day|date) is (?:it|today)"
    rf"|world clock){NOW}"
)
THE_TIME = re.compile(r"(?i)what(?: i|['’]?)s the (?:time|date)\W*")  # "time" alone is a magazine
TIME_IN = re.compile(
    rf"(?:what (?:time|day) is it|(?:current |local )?(?:time ?zone|time|date)){NOW}"
    rf"(?: (?P<preposition>in|at))? (?P<place>.+?)(?: time)?{NOW}"
)
PLACE_TIME = re.compile(r"(?:current )?(.+?) (?:local |current )?(?:time ?zone|time(?: now)?|now)")
HOUR = r"(?:(?P<hour>\d\d?)(?=[:.]?\d\d| ?[ap]\.?m)(?:[:.]?(?P<minute>[0-5]\d))? ?(?:(?P<half>[ap])\.?m\.?)?"
HOUR += r"|(?P<word>noon|midday|midnight))"
AT_AN_HOUR = re.compile(
    rf"(?:what time is |(?:when|if) it(?: is|'s) )?{HOUR} (?:in )?(?P<source>.+?)(?: time)?,?"
    r" (?:(?:(?:is )?what time (?:is it )?)?in|to|into|=|->) (?P<target>.+?)(?: time)?"
)
BETWEEN = re.compile(
    r"(?:time difference (?:between )?)?(.+?)(?: time)? (?:to|in|vs|and) (.+?)"
    r"(?: time)?(?: difference| conversion| converter| now)?"
)
# Zones are named after these, but "christmas time" does not ask about the island.
ORDINARY_WORDS = {"christmas", "easter", "wake", "center", "reunion", "resolute", "midway", "oral", "casey"}
WORLD = (
    "America/Los_Angeles",
    "America/New_York",
    "Europe/London",
    "Europe/Berlin",
    "Asia/Kolkata",
    "Asia/Tokyo",
)


class Question(NamedTuple):
    place: Region | str | None  # a bare name is left to the geocoder
    moment: datetime | None = None  # None is now
    source: Region | None = None


def recognise(query: Query) -> Question | None:
    text = query.text
    if len(text) > MAX_LENGTH:
        return None
    if NO_PLACE.fullmatch(text) or THE_TIME.fullmatch(query.raw):
        return Question(None)
    if asked := AT_AN_HOUR.fullmatch(text):
        return _at_an_hour(asked)
    if (asked := BETWEEN.fullmatch(text)) and (question := _between(asked)):
        return question
    if asked := TIME_IN.fullmatch(text):
        may_be_town = asked["preposition"] == "in" and re.fullmatch(PLACE_NAME, asked["place"])
        place = _region(asked["place"]) or (may_be_town and asked["place"])
        return Question(place) if place else None
    if (asked := PLACE_TIME.fullmatch(text)) and (region := _region(asked[1])):
        return Question(region)
    return None


def _region(name: str) -> Region | None:
    return None if name in ORDINARY_WORDS else find_region(name)


def _at_an_hour(asked: re.Match[str]) -> Question | None:
    source, target, hour = _region(asked["source"]), _region(asked["target"]), _hour(asked)
    if not (source and target and len(source.zones) == 1) or hour is None:
        return None
    if asked["minute"] and not (asked["half"] or ":" in asked[0] or source.is_zone_name):
        return None  # "1945 berlin to moscow"
    today = datetime.now(clock(source.zones[0]))
    return Question(target, today.replace(hour=hour, minute=int(asked["minute"] or 0)), source)


def _hour(asked: re.Match[str]) -> int | None:
    if asked["word"]:
        return 0 if asked["word"] == "midnight" else 12
    hour = int(asked["hour"])
    if not asked["half"]:
        return hour if hour < 24 else None
    return hour % 12 + (12 if asked["half"] == "p" else 0) if 1 <= hour <= 12 else None


def _between(asked: re.Match[str]) -> Question | None:
    """Without the word "time", only zones count: "london to paris" is a journey."""
    if (source := _region(asked[1])) and (target := _region(asked[2])):
        is_about_time = "time" in asked[0].split() or (source.is_zone_name and target.is_zone_name)
        is_journey = asked[0].endswith(" time") and not (source.is_zone_name or " time " in asked[0])
        if is_about_time and not is_journey and len(source.zones) == 1:
            return Question(target, datetime.now(clock(source.zones[0])), source)
    return None


async def answer(question: Question, params: Params, upstream: Upstream) -> InstantAnswer | None:
    region, moment, source = question.place, question.moment or datetime.now(UTC), question.source
    if region is None:
        note = f"{_date(moment)}. 4got does not know where you are: add a place, as in “time in Oslo”."
        return InstantAnswer("time", f"{moment:%H:%M} UTC", note=note, facts=_facts(_clocks(moment, WORLD)))
    if isinstance(region, str):
        place = upstream.allowed and await find_place(region, params, upstream, min_population=MIN_POPULATION)
        if not place or not place.timezone:
            return None
        region = Region(str(place), (place.timezone,))
    clocks = _clocks(moment, region.zones)
    given = f"{moment:%H:%M} in {source.name} is " if source else ""
    if len(clocks) > 1:
        times = sorted(there.replace(tzinfo=None) for there in clocks.values())
        text = f"{given}{times[0]:%H:%M} to {times[-1]:%H:%M} in {region.name}"
        return InstantAnswer("time", text, facts=_facts(clocks))
    ((zone, there),) = clocks.items()
    note = f"{_date(there)}. {_describe(zone, there)}."
    if source:
        note += f" That is {_difference(there, moment)} {_describe(source.zones[0], moment)}."
    return InstantAnswer("time", f"{given}{there:%H:%M} in {region.name}", note=note)


def _clocks(moment: datetime, zones: tuple[str, ...]) -> dict[str, datetime]:
    """A large country has many zones; the first with each offset stands for the rest."""
    by_offset: dict[str, tuple[str, datetime]] = {}
    for zone in zones:
        there = moment.astimezone(clock(zone))
        by_offset.setdefault(_offset(there), (zone, there))
    return dict(by_offset.values())


def _facts(clocks: dict[str, datetime]) -> tuple[tuple[str, str], ...]:
    return tuple((city(zone), f"{there:%H:%M %a} ({_offset(there)})") for zone, there in clocks.items())


def _difference(there: datetime, here: datetime) -> str:
    hours = (there.replace(tzinfo=None) - here.replace(tzinfo=None)) / timedelta(hours=1)
    return f"{abs(hours):g} h {'ahead of' if hours > 0 else 'behind'}" if hours else "the same as"


def _describe(zone: str, moment: datetime) -> str:
    return zone if zone.startswith("UTC") else f"{zone}, {_offset(moment)}"


def _date(moment: datetime) -> str:
    return f"{moment:%A}, {moment.day} {moment:%B %Y}"


def _offset(moment: datetime) -> str:
    return f"UTC{moment.isoformat(timespec='minutes')[-6:]}"


ORACLE = Oracle(recognise, answer, network="sometimes")
