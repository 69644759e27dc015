"""Time zones by the names of their cities and countries, from the time zone database."""

import re
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo

from fourgot_search.oracles._reading.places import SHORT_NAMES, fold_name


class Region(NamedTuple):
    name: str
    zones: tuple[str, ...]  # of the database, or fixed, as in "UTC+02:00"
    is_zone_name: bool = False  # as "EST" is, and "Boston" is not


# People say "EST" all year round, so these follow their zone's clock.
ZONE_NAMES = {
    "UTC": "UTC GMT Zulu Greenwich_Mean",
    "America/New_York": "ET EST Eastern Eastern_Standard",
    "America/Chicago": "CT CST Central Central_Standard",
    "America/Denver": "MT MST Mountain Mountain_Standard",
    "America/Los_Angeles": "PT PST Pacific Pacific_Standard",
    "America/Anchorage": "AKST",
    "Pacific/Honolulu": "HST",
    "Europe/Lisbon": "WET Western_European",
    "Europe/Berlin": "CET MEZ Central_European",
    "Europe/Athens": "EET Eastern_European",
    "Europe/Moscow": "MSK",
    "Asia/Kolkata": "IST India_Standard Indian_Standard",
    "Africa/Johannesburg": "SAST",
    "America/Sao_Paulo": "BRT",
    "Asia/Karachi": "PKT",
    "Asia/Jakarta": "WIB",
    "Asia/Singapore": "SGT",
    "Asia/Hong_Kong": "HKT",
    "Asia/Tokyo": "JST",
    "Asia/Seoul": "KST",
    "Australia/Perth": "AWST",
    "Australia/Sydney": "AET",
    "Pacific/Auckland": "NZT",
}
# Whoever names a summer time means that offset, in any month. So it is with the standard times of
# Australia, where some states keep them all year, and of New Zealand.
FIXED_OFFSETS = {
    "UTC-09:00": "HDT",
    "UTC-08:00": "AKDT",
    "UTC-07:00": "PDT Pacific_Daylight",
    "UTC-06:00": "MDT Mountain_Daylight",
    "UTC-05:00": "CDT Central_Daylight",
    "UTC-04:00": "EDT Eastern_Daylight",
    "UTC-03:00": "ADT Atlantic_Daylight",
    "UTC-02:30": "NDT",
    "UTC+01:00": "BST British_Summer Irish_Summer WEST Western_European_Summer",
    "UTC+02:00": "CEST MESZ Central_European_Summer",
    "UTC+03:00": "EEST Eastern_European_Summer IDT",
    "UTC+09:30": "ACST",
    "UTC+10:00": "AEST",
    "UTC+10:30": "ACDT",
    "UTC+11:00": "AEDT",
    "UTC+12:00": "NZST",
    "UTC+13:00": "NZDT",
}
OFFSET = re.compile(r"(?:utc|gmt) ?([-+]) ?(0?\d|1[0-4])(?::?(00|30|45))?")
# Well-known places that no zone is named after.
OTHER_PLACES = {
    "America/New_York": "Washington_DC Boston Miami Atlanta Philadelphia Florida",
    "America/Chicago": "Houston Dallas Austin Texas",
    "America/Los_Angeles": "San_Francisco Seattle San_Diego Las_Vegas California",
    "America/Phoenix": "Arizona",
    "America/Toronto": "Montreal Ottawa",
    "America/Sao_Paulo": "Rio_de_Janeiro",
    "America/Santiago": "Chile",
    "Pacific/Honolulu": "Hawaii",
    "Europe/London": "UK United_Kingdom England Scotland Wales Edinburgh",
    "Europe/Berlin": "Germany Munich Frankfurt Hamburg",
    "Europe/Amsterdam": "Holland",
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
    "Australia/Sydney": "Canberra",
    "America/Denver": "Colorado Salt_Lake_City",
    "Pacific/Auckland": "New_Zealand Wellington",
}
OTHER_COUNTRY_NAMES = {"us": "united states", "usa": "united states", "america": "united states"}


def find_region(name: str) -> Region | None:
    if offset := OFFSET.fullmatch(name):
        zone = f"UTC{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
        return Region(zone, (zone,), is_zone_name=True)
    name = fold_name(name).removeprefix("the ")
    return _regions().get((SHORT_NAMES | OTHER_COUNTRY_NAMES).get(name, name))


def clock(zone: str) -> tzinfo:
    fixed = OFFSET.fullmatch(zone.lower()) and datetime.strptime(zone, "UTC%z").tzinfo
    return fixed or ZoneInfo(zone)


@cache
def _regions() -> dict[str, Region]:
    countries = dict(_rows("iso3166.tab", 1))
    zones: dict[str, list[str]] = {}
    regions = []
    for code, zone in _rows("zone.tab", 2):
        zones.setdefault(countries[code], []).append(zone)
        regions += [Region(city(zone), (zone,)), Region(zone, (zone,))]
    for country, its_zones in zones.items():
        best_known_first = sorted(its_zones, key=lambda zone: zone not in OTHER_PLACES)
        regions.append(Region(country, tuple(best_known_first)))
    for table in (ZONE_NAMES, FIXED_OFFSETS, OTHER_PLACES):
        for zone, names in table.items():
            regions += [
                Region(n.replace("_", " "), (zone,), table is not OTHER_PLACES) for n in names.split()
            ]
    return {fold_name(region.name): region for region in regions}


def city(zone: str) -> str:
    return zone.rpartition("/")[2].replace("_", " ")


def _rows(table: str, column: int) -> Iterator[tuple[str, str]]:
    for line in files("tzdata.zoneinfo").joinpath(table).read_text("utf-8").splitlines():
        if not line.startswith("#"):
            fields = line.split("\t")
            yield fields[0], fields[column]
