"""The time in a place: "time in tokyo", "london time", "3pm est in berlin"."""

import re
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._places import PLACE_NAME, find_place
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.oracles._zones import Region, city, find_region

MIN_POPULATION = 15_000  # there are villages called Java and Python

TIME_IN = re.compile(
    r"(?:what time is it|(?:current |local )?(?:time ?zone|time|date))(?: (?:right )?now)?"
    rf"(?: (?P<preposition>in|at))? (?P<place>{PLACE_NAME}|\w+/\w+)(?: (?:right )?now)?"
)
PLACE_TIME = re.compile(rf"(?:current )?({PLACE_NAME}) (?:local )?(?:time ?zone|time(?: now)?|now)")
AT_AN_HOUR = re.compile(
    rf"(\d\d?)(?=:| ?[ap]m)(?::([0-5]\d))? ?([ap]m)?"
    rf" (?:in )?({PLACE_NAME})(?: time)? (?:in|to) ({PLACE_NAME})(?: time)?"
)
# Zones are named after these, but "christmas time" does not ask about the island.
ORDINARY_WORDS = {"christmas", "easter", "wake", "center", "reunion", "resolute", "midway", "oral", "casey"}


class Question(NamedTuple):
    place: Region | str  # a bare name is left to the geocoder
    moment: datetime | None = None  # None is now
    asked_from: str = ""


def recognise(query: Query) -> Question | None:
    if asked := TIME_IN.fullmatch(query.text):
        place = _region(asked["place"]) or (asked["preposition"] == "in" and asked["place"])
        return Question(place) if place else None
    if (asked := PLACE_TIME.fullmatch(query.text)) and (region := _region(asked[1])):
        return Question(region)
    if (asked := AT_AN_HOUR.fullmatch(query.text)) and (hour := _hour(int(asked[1]), asked[3])) is not None:
        source, target = _region(asked[4]), _region(asked[5])
        if source and target and len(source.zones) == 1:
            today = datetime.now(ZoneInfo(source.zones[0]))
            return Question(target, today.replace(hour=hour, minute=int(asked[2] or 0)), source.name)
    return None


def _region(name: str) -> Region | None:
    return None if name in ORDINARY_WORDS else find_region(name)


def _hour(hour: int, half: str | None) -> int | None:
    if not half:
        return hour if hour < 24 else None
    return hour % 12 + (12 if half == "pm" else 0) if 1 <= hour <= 12 else None


async def answer(question: Question, params: Params, upstream: Upstream) -> InstantAnswer | None:
    region = question.place
    if isinstance(region, str):
        place = upstream.allowed and await find_place(region, params, upstream, min_population=MIN_POPULATION)
        if not place or not place.timezone:
            return None
        region = Region(str(place), (place.timezone,))
    moment = question.moment or datetime.now(UTC)
    # A large country has many zones; the first with each offset stands for the rest.
    clocks: dict[str, tuple[str, datetime]] = {}
    for zone in region.zones:
        there = moment.astimezone(ZoneInfo(zone))
        clocks.setdefault(f"{there:%z}", (zone, there))
    (zone, there), *others = clocks.values()
    given = f"{moment:%H:%M} in {question.asked_from} is " if question.moment else ""
    if others:
        facts = tuple(
            (city(zone), f"{there:%H:%M, %A} ({_offset(there)})") for zone, there in clocks.values()
        )
        times = sorted(there.replace(tzinfo=None) for _, there in clocks.values())
        return InstantAnswer(
            "time", f"{given}{times[0]:%H:%M} to {times[-1]:%H:%M} in {region.name}", facts=facts
        )
    note = f"{there:%A}, {there.day} {there:%B %Y}. {zone}, {_offset(there)}."
    return InstantAnswer("time", f"{given}{there:%H:%M} in {region.name}", note=note)


def _offset(moment: datetime) -> str:
    return f"UTC{moment.isoformat(timespec='minutes')[-6:]}"


ORACLE = Oracle(recognise, answer, network="sometimes")
