"""The calculator's constants and functions. None of them can take long or grow without bound."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from fourgot_search.oracles._reading.numbers import Number

MAX_DIGITS = 1000
LIMIT = 10**MAX_DIGITS
MAX_FACTORIAL = 449  # the last one below LIMIT
NOISE = 1e-15  # what is left of sin(pi), since pi is rounded


class NoValue(Exception):
    """The expression is well formed, but has no result. The text says why."""


class TooLarge(NoValue):
    def __init__(self) -> None:
        super().__init__("the numbers get too large")


def bounded(value: Number) -> Number:
    if abs(value) >= LIMIT:
        raise TooLarge
    return float(value) if isinstance(value, Fraction) and value.denominator >= LIMIT else value


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        digits = math.log10(max(abs(base.numerator), base.denominator))
        if exponent.denominator == 1 and abs(exponent) * digits < MAX_DIGITS:
            return bounded(base ** int(exponent))
        if base < 0 and exponent.denominator % 2:  # an odd root of a negative number is real
            return math.pow(-base, exponent) * (-1 if exponent.numerator % 2 else 1)
    return math.pow(base, exponent)


def factorial(value: Number) -> Number:
    if value > MAX_FACTORIAL:
        raise TooLarge
    return Fraction(math.factorial(_whole(value)))


def _whole(value: Number) -> int:
    if value != int(value):
        raise NoValue("it needs a whole number")
    return int(value)


def _wave(function: Callable[[Number], float]) -> Callable[[Number], float]:
    def without_noise(angle: Number) -> float:
        value = function(angle)
        return 0.0 if abs(value) < NOISE * min(math.fabs(angle), 1000) else value

    return without_noise


_sin, _cos = _wave(math.sin), _wave(math.cos)


def _round(arguments: list[Number]) -> Number:
    """Halves go away from zero, as at school."""
    if len(arguments) > 2:
        raise NoValue("round takes a number and how many decimals to keep")
    value, decimals = [*arguments, Fraction(0)][:2]
    scale = power(Fraction(10), Fraction(_whole(decimals)))
    sign = -1 if value < 0 else 1
    return Fraction(sign * math.floor(sign * value * scale + Fraction(1, 2))) / scale


CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS: dict[str, Callable[[Number], Number]] = {
    "sqrt": math.sqrt,
    "cbrt": math.cbrt,
    "exp": math.exp,
    "ln": math.log,
    "log": math.log10,
    "log10": math.log10,
    "log2": math.log2,
    "sin": _sin,
    "cos": _cos,
    "tan": lambda angle: _sin(angle) / _cos(angle),
    "asin": math.asin,
    "acos": math.acos,
    "atan": math.atan,
    "abs": lambda value: -value if value < 0 else value,
    "floor": lambda value: Fraction(math.floor(value)),
    "ceil": lambda value: Fraction(math.ceil(value)),
    "factorial": factorial,
}
OF_SEVERAL: dict[str, Callable[[list[Number]], Number]] = {
    "min": min,
    "max": max,
    "round": _round,
    "gcd": lambda values: Fraction(math.gcd(*map(_whole, values))),
    "lcm": lambda values: reduce(lambda a, b: bounded(Fraction(math.lcm(_whole(a), _whole(b)))), values),
}
