"""Figures, however they are written: 1,200,000, 1.200.000, 1.2 million and 120万 are all one."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import regex

from fourgot.text.terms import terms
from fourgot.text.words import fold
from fourgot_research.language.numbers import with_digits

ROUNDING = 0.05  # how far a round figure may lie from the exact one
MAX_FIGURES = 40  # in a sentence
SETTING_TERMS = 2
SETTING_CHARACTERS = 50

SCALES = {
    1e1: r"decades\b",
    12: r"dozen\b",
    1e2: r"hundred\b|centuries\b",
    1e3: r"thousand\b|tausend\b|mille?\b|тыс|[千천]",
    1e4: r"[万萬만]",
    1e5: r"lakhs?\b",
    1e6: r"mill?i?on|milh[ao]|miljoen|mio\b|mn\b|млн|миллион|百万",
    1e7: r"crores?\b",
    1e8: r"[亿億억]",
    1e9: r"billion|mill?i?ard|miljard|mrd\b|bn\b|млрд|миллиард",
    1e12: r"trillion|tn\b|трлн|триллион|万亿|兆",
}
SCALE = regex.compile("|".join(f"({names})" for names in reversed(SCALES.values())))
LETTER_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}  # or else kelvins, metres and bytes
NUMBER = regex.compile(
    r"(?<!\d)(?P<digits>\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d{1,18})?|\d{1,18}(?:[.,]\d{1,18}){0,6})"
    r"[ -]?(?P<letter>[kmb]\b)?"
)
GROUPED = regex.compile(r"[1-9]\d{0,2}([,. '’])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,](\d+))?")
FRACTION = regex.compile(
    r"(?<![\d.,/])(?:(?P<whole>\d{1,6}) ?)?(?P<sign>[¼-¾⅐-⅞])"
    r"|(?<![\d.,/])(?P<whole>\d{1,6})[ -](?P<a>[1-7])[/⁄](?P<b>[2348])(?![\d/])"
)
POWER_OF_TEN = regex.compile(
    r"(?<![\d.,])(?:(?P<factor>\d{1,3}(?:\.\d{1,9})?) ?[×x*] ?)?10"
    r"(?:\^(?P<exponent>1[0-2]|\d)(?![\d.]\d|\d)|(?P<exponent>¹[⁰¹²]|[²³⁴-⁹])(?![⁰¹²³⁴-⁹]))"
)
SPELLED = regex.compile(
    r"(?:\b(?:about|around|roughly|approximately|nearly|almost|over|more than) )?"
    r"(?<![\w.,])\d+(?:[.,]\d+)*(?: (?:thousand|[mb]illion|trillion)\b)?"
)
FIRST_OF_TWO_YEARS = regex.compile(r"(?<=\b(1\d|20)\d\d[-–/])\d\d\b")

SCALED_DIGITS = regex.compile(rf"(?i)(\d[\d.,]*+(?:[\s-]?(?:{'|'.join(SCALES.values())})\p{{L}}*)?)")
HAN_DIGIT = regex.compile(r"(?<![一二三四五六七八九十百])[一二三四五六七八九十](?![一二三四五六七八九十百])")
ORDINAL = regex.compile(r"\d+(?:\p{L}|\. )")
# Not the dash of a range, or of a name such as COVID-19.
MINUS = regex.compile(r"(?:(?<![\w)%°]|\d\W?[cf]? )[-–]|(?<!\d ?)−|(?<!plus or )\bminus )[$€£]?$")
BELOW_ZERO = regex.compile(r"[^\d.,]{0,20}(?:(?:below|unter|bajo|sous) (?:0\b|zero|null|cero|freezing))")

# The names of each unit, in lower case and without accents.
UNITS = r"""
    mm|millimet\w+|milimetros?; cm|[cz]entimet\w+; m|met(?:er|re|ro)[sn]?; km|kilomet\w+
    mi|miles?|meilen?|millas?; ft|feet|foot|fuss|pieds?; inch(?:es)?|zoll; yards?|yd; acres?; ha|he[ck]tar\w*
    mph; km/h|kph; tons?|tonnes?|tonnen?|toneladas?
    mcg|μg|mi[ck]rogram\w*; mg|mill?igram\w*; g|gram\w*; kg|kilos?|kilogram\w*
    oz|ounces?; ml|mill?ilit\w+; l|lit(?:er|re|ro)[sn]?; gallons?; tsp|teaspoons?; tbsp|tablespoons?; cups?
    ° ?c|(?:\w+ )?celsius; ° ?f|(?:\w+ )?fahrenheit; %|per ?cent|prozent|pour cent|por ciento
    sec|se[ckg][ou]nd(?:s|en?|es|os?)?; mins?|minut\w+; h|hrs?|hours?|stunden?|heures?|horas?
    days?|tag(?:en?)?|jours?|dias?; weeks?|wochen?|semaines?|semanas?; months?|monat\w*|mois|mes(?:es)?
    years?|jahr(?:en?)?|ans?|anos?; v|volts?; w|watts?; kw|kilowatts?; mw|megawatts?; kwh; kb; mb; gb; tb
    \$|usd|dollars?|dolares; €|eur|euros?; £|gbp|lbs?|pounds?|pfund; ¥|yen|yuan; cents?
"""
UNIT = regex.compile(
    "(?:" + "|".join(f"({names.strip()})" for names in regex.split(r"[;\n]", UNITS.strip())) + r")(?![\w/])"
)


class Reading(NamedTuple):
    """One way to read a figure, and the values that someone could fairly report in that way."""

    value: float
    low: float
    high: float


class Figure(NamedTuple):
    readings: list[Reading]  # the likeliest first
    setting: set[str]  # the terms on either side of it
    counted: str  # the term that follows it, and its scale
    is_negative: bool
    unit: int | None  # its place among the UNITS

    @property
    def value(self) -> float:
        return self.readings[0].value

    def has_digits_of(self, stated: "Figure") -> bool:
        return any(
            ours.low <= theirs.value <= ours.high for ours in self.readings for theirs in stated.readings
        )

    def reports(self, stated: "Figure") -> bool:
        same_unit = self.unit == stated.unit or not (self.unit and stated.unit)
        return same_unit and self.is_negative == stated.is_negative and self.has_digits_of(stated)


def claimed_figures(text: str, language: str = "en") -> list[Figure]:
    return [_figure(number, _readings(number), language) for number in _find(NUMBER, fold(text))]


def counts_in_words(text: str, language: str) -> list[Figure]:
    """Those from two up, since "one" and "second" are seldom counts."""
    counts = claimed_figures(ORDINAL.sub("", _in_digits(SCALED_DIGITS.sub("", text), language)), language)
    exact = [each._replace(readings=[Reading(*[each.value] * 3)]) for each in counts]
    return [count for count in exact if count.value > 1]


def stated_figures(text: str, language: str = "en") -> list[Figure]:
    """The figures of a source's sentence, in digits or words, with every value that they can mean."""
    found = []
    text = HAN_DIGIT.sub(lambda digit: f"{unicodedata.numeric(digit[0]):g}", text)
    for number in _find(NUMBER, fold(_in_digits(with_decimals(text), language))):
        parts = [number["digits"]]  # without its scale: the 5 of "3 to 5 million"
        if " " in parts[0] or parts[0].count(".") > 1:  # a row, a date or a version
            parts += regex.split("[ .]", parts[0])
        bare = [Reading(value, value, value) for part in parts for value, _ in _unscaled(part)]
        found.append(_figure(number, [*_readings(number), *bare], language))
    return found


def with_decimals(text: str) -> str:
    """6½ and 6 1/2 as 6.5, and 3 x 10⁶ as 3000000."""
    return POWER_OF_TEN.sub(_power_in_full, FRACTION.sub(_fraction_as_decimal, text))


def respell_figures(passage: str, claim: str) -> str:
    """The passage with its figures as the claim reports them: to a model, 1.2 million is not 1,200,000."""
    claimed = [(found[0], claimed_figures(found[0])[:1]) for found in _find(SPELLED, claim)]

    def as_claimed(found: regex.Match[str]) -> str:
        stated = claimed_figures(found[0])[:1]
        reports = [text for text, ours in claimed if ours and stated and ours[0].reports(stated[0])]
        return reports[0] if reports and found[0] not in reports else found[0]

    return SPELLED.sub(as_claimed, with_decimals(passage))


def _fraction_as_decimal(fraction: regex.Match[str]) -> str:
    part = (
        unicodedata.numeric(fraction["sign"]) if fraction["sign"] else int(fraction["a"]) / int(fraction["b"])
    )
    return f"{int(fraction['whole'] or 0) + part:.10g}" if part < 1 else fraction[0]


def _power_in_full(power: regex.Match[str]) -> str:
    exponent = unicodedata.normalize("NFKC", power["exponent"])
    return f"{float(power['factor'] or 1) * 10 ** int(exponent):.15g}"


def _in_digits(text: str, language: str) -> str:
    """The library would make two numbers of "3 million", so it gets only what lies between such."""
    parts = SCALED_DIGITS.split(text.encode(errors="replace").decode())
    parts[::2] = [with_digits(part, language) for part in parts[::2]]
    return "".join(parts)


def _find(pattern: regex.Pattern[str], text: str) -> Iterator[regex.Match[str]]:
    return islice(pattern.finditer(text), MAX_FIGURES)


def _figure(found: regex.Match[str], readings: Iterable[Reading], language: str) -> Figure:
    text, (start, end) = found.string, found.span()
    before, after = text[max(0, start - SETTING_CHARACTERS) : start], text[end : end + SETTING_CHARACTERS]
    following = terms(after, language)[:SETTING_TERMS]
    counted = following[1:] if SCALE.match(after) else following[:1]
    setting = {*terms(before, language)[-SETTING_TERMS:], *following}
    is_negative = bool(MINUS.search(before) or BELOW_ZERO.match(after))
    return Figure(list(readings), setting, "".join(counted), is_negative, _unit(found))


def _unit(number: regex.Match[str]) -> int | None:
    """A sign of a currency before it, or a word after it and its scale."""
    after = number.string[number.end("digits") :][:SETTING_CHARACTERS].lstrip(" -")
    if SCALE.match(after):
        after = after.partition(" ")[2]
    currency = regex.search(r"(?<!\d ?)[$€£¥](?= ?$)", number.string, endpos=number.start())
    may_be_scale = number["letter"] and not number[0].endswith(" m")  # as in 3.5m
    unit = UNIT.match(currency[0] if currency else "" if may_be_scale else after)
    return unit.lastindex if unit else None


def _readings(number: regex.Match[str]) -> Iterator[Reading]:
    scale = _scale(number.string, number.end())
    for value, step in _unscaled(number["digits"]):
        yield _reading(value * scale, step * scale, may_be_round=scale > 1 or not _is_year(number["digits"]))
        if letter := LETTER_SCALES.get(number["letter"]):
            yield _reading(value * letter, step * letter, may_be_round=True)
    if year := FIRST_OF_TWO_YEARS.match(number.string, number.start()):  # 1995-96
        yield _reading(int(year[1] + year[0]), 1, may_be_round=False)


def _unscaled(digits: str) -> Iterator[tuple[float, float]]:
    """Each value that the digits can mean, with the worth of its last digit."""
    parts = regex.split(r"\D", digits)
    if grouped := GROUPED.fullmatch(digits):
        step = 0.1 ** len(grouped[2] or "")
        yield int("".join(parts)) * step, step
    if len(parts) == 1:
        yield int(digits), 1
    elif not grouped or (len(parts) == 2 and "." in digits):
        yield float(f"{parts[0]}.{parts[1]}"), 0.1 ** len(parts[1])


def _reading(value: float, step: float, *, may_be_round: bool) -> Reading:
    low, high = value - step / 2, value + step / 2
    whole = str(round(value))
    if may_be_round and value >= 100 and whole.endswith("0") and abs(value - round(value)) < 1e-3:
        step = max(step, 10 ** (len(whole) - len(whole.rstrip("0"))))
        # "Over 260,000" may be rounded down, so the range reaches further above than below.
        low = min(low, value - min(step / 2, value * ROUNDING))
        high = max(high, value + min(step * 0.99, value * ROUNDING))
    return Reading(value, low, high)


def _scale(text: str, position: int) -> float:
    named = SCALE.match(text, position)
    return list(SCALES)[-named.lastindex] if named and named.lastindex else 1


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and digits.isdecimal() and 1000 < int(digits) < 2100
