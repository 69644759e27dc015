"""Numbers as people write and read them."""

import re
from contextlib import suppress
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

Number = Fraction | float  # exact for as long as possible

LONGEST_WHOLE_NUMBER = 10**40  # larger ones are shown with an exponent
DIGITS = r"(?:\d{1,3}(?:[ '_]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)(?:e[+-]?\d{1,3}(?!\d))?"
SCALE_WORDS = {
    "dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7,
    "billion": 10**9, "trillion": 10**12,
}  # fmt: skip
SCALES = SCALE_WORDS | {"k": 10**3, "bn": 10**9}  # beside a unit, these could be its symbol
# Other numbers in words are turned into digits by `languages`.
NUMBER_WORDS = {
    "half a": "1/2", "half an": "1/2", "a half": "1/2", "a quarter": "1/4", "a": "1", "an": "1", "one": "1",
}  # fmt: skip
# "1 1/2", "3/4", "3,5", "2 million" or "half a"
AMOUNT = (
    rf"(?:(?:\d+ )?\d+[/⁄][1-9]\d*"
    rf"|(?:{DIGITS}|(?:{'|'.join(NUMBER_WORDS)})(?= ))(?: ?(?:{'|'.join(SCALE_WORDS)})\b)?)"
)

COMMAS_GROUP = re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?(e.+)?")
POINTS_GROUP = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(\.\d{3}|,\d+)(e.+)?")
AMBIGUOUS = re.compile(r"(?<![\d.,])([1-9]\d{0,2})([.,])(\d{3})(?![.,]?\d)")
ARGUMENTS = re.compile(r"(?:min|max|round|gcd|lcm) ?\(")  # in which a comma parts numbers


def settle_separators(text: str, language: str) -> str:
    """Where the decimal sign is a comma, 1.000 is a thousand and 1,500 is one and a half."""
    if not (AMBIGUOUS.search(text) and _has_decimal_comma(language)):
        return text

    def settled(number: re.Match[str]) -> str:
        whole, separator, rest = number.groups()
        if separator == ".":
            return whole + rest
        return number[0] if ARGUMENTS.search(text) else f"{whole}.{rest}".rstrip("0").rstrip(".")

    return AMBIGUOUS.sub(settled, text)


@lru_cache(64)
def _has_decimal_comma(language: str) -> bool:
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    for name in (language, language.partition("-")[0]):
        with suppress(ValueError, UnknownLocaleError):
            return get_decimal_symbol(Locale.parse(name, sep="-")) == ","
    return False


def read_number(text: str) -> Fraction:
    """Reads "1,234.5" and "1.234,5" alike. Raises ValueError."""
    digits = re.sub(r"[ '_]", "", text)
    if COMMAS_GROUP.fullmatch(text):
        digits = digits.replace(",", "")
    elif POINTS_GROUP.fullmatch(text):
        digits = digits.replace(".", "")
    return Fraction(digits.replace(",", "."))


def read_amount(text: str) -> Fraction:
    """The value of what AMOUNT matched. Raises ValueError."""
    for word, scale in SCALES.items():
        if text.endswith(word):
            return read_amount(text.removesuffix(word).strip()) * scale
    text = NUMBER_WORDS.get(text, text).replace("⁄", "/")
    return sum(map(Fraction, text.split()), Fraction()) if "/" in text else read_number(text)


def show(value: Number, digits: int = 12) -> str:
    """`value` to so many significant digits, but without rounding to the left of the point."""
    exact = Fraction(value)
    if isinstance(value, Fraction) and exact.denominator == 1 and abs(exact) < LONGEST_WHOLE_NUMBER:
        return str(exact)
    if abs(exact) < 10**15:
        digits = max(digits, len(str(abs(int(exact)))))
    context = Context(prec=digits)
    rounded = context.normalize(context.divide(Decimal(exact.numerator), Decimal(exact.denominator)))
    return format(rounded, "f" if -7 < rounded.adjusted() < 15 else "e")
