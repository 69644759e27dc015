"""Numbers and dates, as people write them in cells."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from fourgot.text.words import fold

LANGUAGES = ("en", "de", "fr", "es")

# Minus signs, and the wide characters of East Asian keyboards. NFKC would make 102 of 10².
TO_ASCII = str.maketrans("−–", "--") | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
UNIT = r"[^\d\s.,()+-]"
NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-])?\s?(?P<before>[A-Z]{{0,2}}[$€£¥₹]|[A-Z]{{3}}(?=\s))?\s?(?P<inner>[(-])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,'’ ]{{0,26}}\d)?)(?P<exponent>[eE][+-]?\d\d?)?(?:[.,]-)?(?P<trailing>-)?"
    rf"\s?(?P<after>{UNIT}{{1,8}})?\)?"
)
# By decimal mark. India groups by twos before the last three.
DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}'’ ]\d{{2,3}})*[{group}'’ ]\d{{3}})(?:[{mark}]\d+)?")
    for mark, group in (".,", ",.")
}
# Powers of ten, after a currency. Without one they may also be kelvins, metres or bytes.
MAGNITUDES = {"k": 3, "m": 6, "mn": 6, "mio": 6, "million": 6, "b": 9, "bn": 9, "mrd": 9, "billion": 9}
TIME = re.compile(r"[T ,]+\d\d?:\d\d.*")
DATE_PART = re.compile(r"(\d{1,4})(?:st|nd|rd|th)?(?!\d)|([a-z]+)")


class Number(NamedTuple):
    digits: str
    scale: Decimal  # its sign and its exponent
    unit: str

    def value(self, decimal_mark: str) -> Decimal | None:
        if not DIGITS[decimal_mark].fullmatch(self.digits):
            return None
        whole, _, fraction = self.digits.partition(decimal_mark)
        return Decimal(f"0{''.join(filter(str.isdigit, whole))}.{fraction}") * self.scale


class Date(NamedTuple):
    """A day, or with parts missing a period, such as March of any year."""

    year: int | None = None
    month: int | None = None
    day: int | None = None

    def known_in(self, other: "Date") -> tuple[int, ...]:
        """The parts that `other` has too, for comparing the two."""
        return tuple(mine or 0 for mine, theirs in zip(self, other, strict=True) if theirs)


def read_number(cell: str) -> Number | None:
    found = NUMBER.fullmatch(" ".join(cell.translate(TO_ASCII).split()))
    if not found:
        return None
    is_negative = found["sign"] == "-" or found["open"] or found["inner"] or found["trailing"]
    scale = Decimal(f"{'-' if is_negative else ''}1{found['exponent'] or ''}")
    before, after = found["before"] or "", found["after"] or ""
    if before and after.lower() in MAGNITUDES:
        return Number(found["digits"], scale.scaleb(MAGNITUDES[after.lower()]), before)
    return Number(found["digits"], scale, f"{before} {after}".strip())


def decimal_marks(numbers: Iterable[Number]) -> set[str]:
    """Those with which all the numbers can be read."""
    marks = set(DIGITS)
    for number in numbers:
        marks = {mark for mark in marks if DIGITS[mark].fullmatch(number.digits)}
    return marks


def read_date(cell: str, *, day_first: bool) -> Date | None:
    parts = DATE_PART.findall(fold(TIME.sub("", cell))) if len(cell) < 40 else []
    digits = [number for number, _ in parts if number]
    words = [word for _, word in parts if word and word not in ("of", "de")]
    match [len(number) for number in digits], [months().get(word, 0) for word in words]:
        case [4, 1 | 2] | [4, 1 | 2, 1 | 2], [] if re.match(r"\d{4}[-/]|\d{4}\.\d+\.", cell):
            date = Date(*map(int, digits))
        case [1 | 2, 1 | 2, 2 | 4], [] if re.match(r"\d+([-/.]) ?\d+\1", cell):
            first, second, year = digits
            date = Date(_year(year), *map(int, (second, first) if day_first else (first, second)))
        case [1 | 2, 4], [] if "/" in cell:
            date = Date(int(digits[1]), int(digits[0]))
        case [1 | 2, 2 | 4], [month]:
            date = Date(_year(digits[1]), month, int(digits[0]))
        case [4], [month]:
            date = Date(int(digits[0]), month)
        case [1 | 2], [month]:  # a spreadsheet shows "Mar-24" for a month, and "24-Mar" for a day
            is_year = re.fullmatch(r"\D+-\d\d", cell)
            date = Date(_year(digits[0]), month) if is_year else Date(None, month, int(digits[0]))
        case [], [month]:
            date = Date(None, month)
        case _:
            return None
    return date if 1 <= (date.month or 0) <= 12 and (date.day or 1) <= 31 else None


def read_period(text: str) -> Date | None:
    """A date as a question gives it, which may be a bare year. None if day and month could be swapped."""
    if re.fullmatch(r"(19|20)\d\d", text):
        return Date(int(text))
    orders = (True,) if "." in text else (True, False)
    readings = {read_date(text, day_first=order) for order in orders} - {None}
    return readings.pop() if len(readings) == 1 else None


@cache
def months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {"sept": 9, "mrz": 3, "maerz": 3} | {
        fold(name).rstrip("."): number
        for language in LANGUAGES
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, "stand-alone", language).items()
    }


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) < 70 else 1900)
