"""Time zones by the names of their cities and countries, from the time zone database."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from fourgot_search.oracles._places import SHORT_NAMES, fold


class Region(NamedTuple):
    name: str
    zones: tuple[str, ...]


# People say "EST" all year round, so these name the zone and not a fixed offset.
ZONE_NAMES = {
    "UTC": "UTC GMT Zulu",
    "America/New_York": "ET EST EDT Eastern",
    "America/Chicago": "CT CST CDT Central",
    "America/Denver": "MT MST MDT Mountain",
    "America/Los_Angeles": "PT PST PDT Pacific",
    "Europe/London": "BST",
    "Europe/Berlin": "CET CEST",
    "Europe/Athens": "EET EEST",
    "Asia/Kolkata": "IST",
    "Asia/Tokyo": "JST",
    "Asia/Seoul": "KST",
    "Australia/Sydney": "AEST AEDT",
}
# Well-known places that no zone is named after.
OTHER_PLACES = {
    "America/New_York": "Washington_DC Boston Miami Atlanta Philadelphia Florida",
    "America/Chicago": "Houston Dallas Austin Texas",
    "America/Los_Angeles": "San_Francisco Seattle San_Diego Las_Vegas California",
    "America/Toronto": "Montreal Ottawa",
    "America/Sao_Paulo": "Rio_de_Janeiro",
    "America/Santiago": "Chile",
    "Pacific/Honolulu": "Hawaii",
    "Europe/London": "UK United_Kingdom England Scotland Wales Edinburgh",
    "Europe/Berlin": "Germany Munich Frankfurt Hamburg",
    "Europe/Madrid": "Spain Barcelona",
    "Europe/Lisbon": "Portugal",
    "Europe/Moscow": "Saint_Petersburg St_Petersburg",
    "Europe/Prague": "Czechia",
    "Europe/Rome": "Milan",
    "Europe/Zurich": "Geneva",
    "Europe/Kyiv": "Ukraine Kiev",
    "Africa/Johannesburg": "Cape_Town",
    "Asia/Dubai": "UAE Abu_Dhabi",
    "Asia/Kolkata": "Delhi New_Delhi Mumbai Bangalore Bengaluru Chennai Hyderabad",
    "Asia/Shanghai": "China Beijing Shenzhen",
    "Asia/Seoul": "Korea South_Korea",
    "Asia/Tokyo": "Osaka Kyoto",
    "Pacific/Auckland": "New_Zealand Wellington",
}
OTHER_COUNTRY_NAMES = {"us": "united states", "usa": "united states", "america": "united states"}


def find_region(name: str) -> Region | None:
    name = fold(name).removeprefix("the ")
    return _regions().get((SHORT_NAMES | OTHER_COUNTRY_NAMES).get(name, name))


@cache
def _regions() -> dict[str, Region]:
    countries = dict(_rows("iso3166.tab", 1))
    zones: dict[str, list[str]] = {}
    regions = []
    for code, zone in _rows("zone.tab", 2):
        zones.setdefault(countries[code], []).append(zone)
        regions += [Region(city(zone), (zone,)), Region(zone, (zone,))]
    for country, its_zones in zones.items():
        best_known_first = sorted(its_zones, key=lambda zone: zone not in ZONE_NAMES | OTHER_PLACES)
        regions.append(Region(country, tuple(best_known_first)))
    for zone, names in (*ZONE_NAMES.items(), *OTHER_PLACES.items()):
        regions += [Region(name.replace("_", " "), (zone,)) for name in names.split()]
    return {fold(region.name): region for region in regions}


def city(zone: str) -> str:
    return zone.rpartition("/")[2].replace("_", " ")


def _rows(table: str, column: int) -> Iterator[tuple[str, str]]:
    for line in files("tzdata.zoneinfo").joinpath(table).read_text("utf-8").splitlines():
        if not line.startswith("#"):
            fields = line.split("\t")
            yield fields[0], fields[column]
