"""What reads as arithmetic but is meant as a name, a date, a range or a phone number."""

import re
from datetime import date

from fourgot_search.oracles._reading.numbers import DIGITS

NAME = re.compile(
    rf"""
      9/11 | 7/7 | 7/11 | 24/7(/365)? | 20/20 | 50/50 | 60/40 | 80/20 | 10/10 | 9-5 | [2468]x4 | 4x2
    | [-+]\ ?(?-x:{DIGITS})%?                            # a signed number
    | (1[0-2]|[1-9])/(19|20)\d\d | (19|20)\d\d-1[0-2]    # a month
    | \+\d+(-\d+)+ | \+?(\d+\ )+\d+(-\d+)+ | \(\d+\)\ ?\d+-\d+ | 1[38]00-\d{{3}}-\d{{3}}  # a phone number
    | (\+?1-)?\(?\d{{3}}\)?[-/]\d{{3}}-\d{{4}}(\ ?x\d+)?  # an American one
    | (?!(\d+[05]-)+\d+[05]$)\d{{3}}-\d{{3}}-\d{{3}} | \d{{5}}-\d{{5}}(?<!00)  # others, unless they are round
    | \d\d?/\d\d?/\d{{4}}\ ?-\ ?\d\d?/\d\d?/\d{{4}}      # from one date to another
    | \d{{5}}(?<!00)-\d{{4}}(?<!00)                      # a postcode
    | \d(-\d){{2,}} | \d+(\.\d+)+(-\d+){{2,}}            # a formation, a version
    | \d+(\.\d+){{3}}/\d+                                # a network
    | 0x[\da-f]+ | [a-z]+-\d+                            # a code, the E-3 visa
    """,
    re.VERBOSE,
)
DASHED = re.compile(r"\d+(?:\.\d+)?(?:-\d+(?:\.\d+)?)+%?")
YEARS = re.compile(r"(?:1\d|20)(\d\d)([-/])(?:1\d|20)?(\d\d)")
THREE_PARTS = re.compile(r"(\d{1,4})([-/])(\d\d?)\2(\d{1,4})")
SIZE = re.compile(r"(\d{3,4})x(\d{3,4})")
LONGEST_SPAN = 10  # of years written short, as in 1939-45
SCREEN_SIDES = {
    240, 320, 360, 480, 576, 600, 640, 720, 768, 800, 854, 864, 900, 960, 1024, 1050, 1080, 1152, 1200, 1280,
    1350, 1360, 1366, 1440, 1536, 1600, 1680, 1800, 1920, 2048, 2160, 2400, 2560, 2880, 3440, 3840, 4096,
    4320, 5120, 7680,
}  # fmt: skip


def is_lookalike(text: str) -> bool:
    return (
        bool(NAME.fullmatch(text)) or _rises(text) or _is_season(text) or _is_date(text) or _is_screen(text)
    )


def _rises(text: str) -> bool:
    """People seldom subtract to below zero without spaces. Ranges, phone numbers and ISBNs all would."""
    if not DASHED.fullmatch(text):
        return False
    first, *rest = map(float, text.removesuffix("%").split("-"))
    return first <= sum(rest)


def _is_season(text: str) -> bool:
    years = YEARS.fullmatch(text)
    if not years or (years[2] == "-" and len(text) > len("1939-45")):
        return False
    return 0 < (int(years[3]) - int(years[1])) % 100 <= (LONGEST_SPAN if years[2] == "-" else 1)


def _is_date(text: str) -> bool:
    if not (parts := THREE_PARTS.fullmatch(text)):
        return False
    first, middle, last = int(parts[1]), int(parts[3]), int(parts[4])
    year = last + 2000 if len(parts[4]) == 2 else last
    return any(
        _exists(*each) for each in ((first, middle, last), (year, middle, first), (year, first, middle))
    )


def _exists(year: int, month: int, day: int) -> bool:
    try:
        return 1100 < date(year, month, day).year < 2200
    except ValueError:
        return False


def _is_screen(text: str) -> bool:
    size = SIZE.fullmatch(text)
    return bool(size and SCREEN_SIDES.issuperset(map(int, size.groups())))
