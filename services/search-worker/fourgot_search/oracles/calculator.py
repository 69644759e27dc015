"""Arithmetic: "15% of 80", "2^10", "sqrt(2) * 3"."""

import re
from fractions import Fraction

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._arithmetic import NotArithmetic, evaluate
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._mathematics import NoValue, TooLarge
from fourgot_search.oracles._numbers import DIGITS, Number, show
from fourgot_search.oracles._upstream import Upstream

INSISTING = re.compile(r"^(?:calculate |calc |= ?)| ?=$")
OPERATION = re.compile(
    r"[-+*/^×÷·x%] ?[-(\d.a-zπ√]|[\d)][(!π]|[a-z]\(|√"
    r"|\b(?:plus|minus|times|by|of|off|mod|modulo|squared|cubed|sqrt|cbrt|sin|cos|tan|log|ln)\b"
)
# What reads as arithmetic but is meant as a name.
NAME = re.compile(
    rf"""
      9/11 | 7/7 | 7/11 | 24/7(/365)? | 20/20 | 50/50 | 60/40 | 80/20 | 10/10 | 9-5 | [2468]x4 | 4x2
    | [-+]\ ?(?-x:{DIGITS})%?             # a signed number
    | \d{{1,4}}/\d{{1,2}}/\d{{1,4}}            # a date
    | (19|20)\d\d[-/]((19|20)\d\d|[1-3]\d)     # a season
    | \d{{1,2}}/(19|20)\d\d                    # a month
    | \+?\d+(\.\d+)*(-\d+){{2,}} | \+\d+-\d+ | \+?(\d+\ )+\d+-\d+ | \d{{5}}-\d{{4}}  # phone, ISBN, postcode
    | \d+(\.\d+){{3}}/\d+                      # a network
    | \d{{3,4}}x\d{{3,4}} | 0x\d+              # a screen, a code
    | [a-z]+-\d+                               # the E-3 visa
    """,
    re.VERBOSE,
)
RANGE = re.compile(r"(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)%?")


def calculate(text: str) -> str:
    """The result, or a sentence that starts with "error: "."""
    try:
        return show(evaluate(INSISTING.sub("", Query.read(text).text)))
    except (NotArithmetic, NoValue) as error:
        return f"error: {error}"


def recognise(query: Query) -> str | None:
    """The finished line, since only working it out tells whether a query is arithmetic."""
    if query.text not in ("pi", "π") and not any(map(str.isdecimal, query.text)):
        return None
    expression, insisted = INSISTING.subn("", query.text)
    if not insisted and not _asks_for_a_result(expression):
        return None
    try:
        return _equation(expression, evaluate(expression))
    except TooLarge:
        # "2027!" is a cheer.
        return None if expression[:-1].isdecimal() else f"{expression} is too large to calculate"
    except (NotArithmetic, NoValue):
        return None


def _asks_for_a_result(expression: str) -> bool:
    if expression in ("pi", "π"):
        return True
    if (span := RANGE.fullmatch(expression)) and float(span[1]) <= float(span[2]):
        return False  # 7-11, 1939-1945, 555-1234
    return bool(OPERATION.search(expression)) and not NAME.fullmatch(expression)


def _equation(expression: str, value: Number) -> str:
    result = show(value)
    return f"{expression} {'=' if Fraction(result) == value else '≈'} {result}"


async def answer(line: str, params: Params, upstream: Upstream) -> InstantAnswer:
    return InstantAnswer("calculator", line)


ORACLE = Oracle(recognise, answer)
