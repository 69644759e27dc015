"""Arithmetic on text from strangers: a small parser, with every value bounded before it is computed."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from fourgot_search.oracles._reading.numbers import DIGITS, SCALES, Number, read_number
from fourgot_search.oracles.calculator.functions import (
    CONSTANTS,
    FUNCTIONS,
    OF_SEVERAL,
    NoValue,
    TooLarge,
    bounded,
    factorial,
    power,
)
from fourgot_search.oracles.calculator.grouping import grouped, is_in_doubt

MAX_LENGTH = 500
MAX_DEPTH = 40

SYNONYMS = {
    "**": "^", "×": "*", "x": "*", "·": "*", "times": "*", "multiplied by": "*", "÷": "/", "divided by": "/",
    "plus": "+", "minus": "-", "to the power of": "^", "percent": "%", "modulo": "mod", "π": "pi",
    "√": "sqrt", "square root of": "sqrt", "cube root of": "cbrt", "factorial of": "factorial",
    "raised to": "^", "per cent": "%", "deg": "°", "degrees": "°", "[": "(", "]": ")",
}  # fmt: skip
PHRASES = "|".join(phrase for phrase in SYNONYMS if " " in phrase)
NOT_A_NUMBER = rf"{PHRASES}|log(?:2|10)(?= ?\()|[a-z]+|\*\*|\S"
HEXADECIMAL = r"0x[0-9a-f]+"  # or its x would multiply
TOKEN = re.compile(rf"{HEXADECIMAL}|{DIGITS}|{NOT_A_NUMBER}")
# Beside a function of several arguments, a comma parts them and is never inside a number.
TOKEN_IN_LIST = re.compile(rf"{HEXADECIMAL}|(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d{{1,3}}(?!\d))?|{NOT_A_NUMBER}")
LIST = re.compile(rf"(?:{'|'.join(OF_SEVERAL)}) ?\(")
CURRENCY_SIGN = re.compile(r"[$€£¥](?=\d)")
ALGEBRA = re.compile(r"\dx ?[-+]")  # in 2x+3 the x does not multiply
END = ""


class NotArithmetic(Exception):
    pass


class Percentage(Fraction):
    """Remembers its % sign, so that 80 + 15% is 92."""


def as_read(text: str) -> str:
    """`text`, which is in lower case, with brackets where they were meant. Raises NotArithmetic."""
    if len(text) > MAX_LENGTH:
        raise NotArithmetic(f"the expression is longer than {MAX_LENGTH} characters")
    if is_in_doubt(text):
        raise NotArithmetic("it can be read in two ways; add brackets, or write mod for a remainder")
    return grouped(text)


def evaluate(text: str) -> Number:
    """The value of what `as_read` gave. Raises NotArithmetic or NoValue, which say why."""
    if ALGEBRA.search(text):
        raise NotArithmetic("it has an unknown, x")
    if len(set(CURRENCY_SIGN.findall(text))) > 1:
        raise NotArithmetic("it mixes currencies")
    tokens = (TOKEN_IN_LIST if LIST.search(text) else TOKEN).findall(CURRENCY_SIGN.sub("", text))
    parser = Parser([SYNONYMS.get(token, token) for token in tokens])
    try:
        value = parser.sum()
    except ZeroDivisionError:
        raise NoValue("it divides by zero") from None
    except OverflowError:
        raise TooLarge from None
    except ValueError:
        raise NoValue("it has no real value") from None
    parser.expect(END)
    return value


class Parser:
    """Recursive descent, one method for each level of precedence, the loosest first."""

    def __init__(self, tokens: list[str]) -> None:
        self._rest = [END, END, *reversed(tokens)]
        self._depth = 0

    def expect(self, token: str) -> None:
        if self._rest[-1] != token:
            raise self._unexpected()
        self._rest.pop()

    def sum(self) -> Number:
        value = self._product()
        while sign := self._take("+", "-"):
            term = self._product()
            if isinstance(term, Percentage) and not isinstance(value, Percentage):
                term = value * term
            total = bounded(value + term if sign == "+" else value - term)
            value = Percentage(total) if isinstance(term, Percentage) else total
        return value

    def _product(self) -> Number:
        value = self._signed()
        while True:
            following = self._rest[-1]
            if self._take("*") or following == "(" or following in CONSTANTS or following in FUNCTIONS:
                value *= self._signed()
            elif self._take("/"):
                value /= self._signed()
            elif self._take("mod", "%"):
                value %= self._signed()
            else:
                return value
            value = bounded(value)

    def _signed(self) -> Number:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise NotArithmetic(f"the expression is nested more than {MAX_DEPTH} deep")
        if sign := self._take("+", "-"):
            value = self._signed() if sign == "+" else -self._signed()
        else:
            value = self._suffixed()
            if self._take("^"):
                value = power(value, self._signed())
            elif (isinstance(value, Percentage) or 0 < value < 1) and (word := self._take("of", "off")):
                value = bounded((value if word == "of" else 1 - value) * self._signed())
        self._depth -= 1
        return value

    def _suffixed(self) -> Number:
        value = self._atom()
        while True:
            after = self._rest[-2]
            if self._take("!") or (after == END and self._take("factorial")):
                if self._rest[-1] == "!":
                    raise self._unexpected()  # 5!! means something else than (5!)!
                value = factorial(value)
            elif not (after == "(" or _is_number(after)) and self._take("%"):
                value = Percentage(bounded(value / 100))
            elif self._take("°"):
                value = math.radians(value)
            elif word := self._take("squared", "cubed"):
                value = power(value, Fraction(2 if word == "squared" else 3))
            elif word := self._take(*SCALES):
                value = bounded(value * SCALES[word])
            else:
                return value

    def _atom(self) -> Number:
        if self._take("("):
            value = self.sum()
            self.expect(")")
            return value
        if name := self._take(*CONSTANTS):
            return CONSTANTS[name]
        if name := self._take(*OF_SEVERAL):
            return bounded(self._call(OF_SEVERAL[name]))
        if name := self._take(*FUNCTIONS):
            return bounded(FUNCTIONS[name](self._atom() if self._rest[-1] == "(" else self._signed()))
        return self._number()

    def _call(self, function: Callable[[list[Number]], Number]) -> Number:
        self.expect("(")
        arguments = [self.sum()]
        while self._take(","):
            arguments.append(self.sum())
        self.expect(")")
        return function(arguments)

    def _number(self) -> Number:
        # A leading zero marks a date, a code, or the tail of "1,000" in a list of arguments.
        token = self._rest[-1]
        if not _is_number(token) or re.match(r"0\d", token):
            raise self._unexpected()
        try:
            value = Fraction(int(token, 16)) if token.startswith("0x") else read_number(token)
        except ValueError:
            raise self._unexpected() from None
        self._rest.pop()
        return bounded(value)

    def _take(self, *choices: str) -> str | None:
        return self._rest.pop() if self._rest[-1] in choices else None

    def _unexpected(self) -> NotArithmetic:
        token = self._rest[-1]
        return NotArithmetic(f'"{token}" was not expected there' if token else "the expression ends too soon")


def _is_number(token: str) -> bool:
    return token.lstrip(".")[:1].isdecimal()
