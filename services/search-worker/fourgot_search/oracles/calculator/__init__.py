"""Arithmetic: "15% of 80", "2^10", "sqrt(2) * 3"."""

import re
from fractions import Fraction

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.numbers import Number, show
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.oracles.calculator.functions import NoValue, TooLarge
from fourgot_search.oracles.calculator.lookalikes import is_lookalike
from fourgot_search.oracles.calculator.parser import NotArithmetic, evaluate
from fourgot_search.oracles.calculator.percentages import as_arithmetic

PERCENT_DIGITS = 6

INSISTING = re.compile(r"^(?:calculate |calc |what does |= ?)|(?: ?=| equals?)$")
OPERATION = re.compile(
    r"[-+*/^×÷·x%] ?[-(\d.a-zπ√$€£¥]|[\d)][(!π]|[a-z]\(|√"
    r"|\b(?:plus|minus|times|by|of|off|raised|mod|modulo|squared|cubed|factorial|sqrt|cbrt|sin|cos|tan|log|ln)\b"
)
IN_RADIANS = re.compile(r"(?!.*(?:°|deg|pi|π)).*(?:sin|cos|tan)")


def calculate(text: str) -> str:
    """The result, or a sentence that starts with "error: "."""
    expression = INSISTING.sub("", Query.read(text).text)
    expression, _ = as_arithmetic(expression) or (expression, "")
    try:
        return show(evaluate(expression))
    except (NotArithmetic, NoValue) as error:
        return f"error: {error}"


def recognise(query: Query) -> str | None:
    """The finished line, since only working it out tells whether a query is arithmetic."""
    if query.text not in ("pi", "π") and not any(map(str.isdecimal, query.text)):
        return None
    expression, insisted = INSISTING.subn("", query.text)
    try:
        if percentage := as_arithmetic(expression):
            expression, line = percentage
            return line.format(result=show(evaluate(expression), PERCENT_DIGITS))
        return (
            _equation(expression, evaluate(expression))
            if insisted or _asks_for_a_result(expression)
            else None
        )
    except TooLarge:
        # "2027!" is a cheer.
        return None if expression[:-1].isdecimal() else f"{expression} is too large to calculate"
    except (NotArithmetic, NoValue):
        return None


def _asks_for_a_result(expression: str) -> bool:
    return expression in ("pi", "π") or (bool(OPERATION.search(expression)) and not is_lookalike(expression))


def _equation(expression: str, value: Number) -> str:
    result = show(value)
    return f"{expression} {'=' if Fraction(result) == value else '≈'} {result}"


async def answer(line: str, params: Params, upstream: Upstream) -> InstantAnswer:
    note = "Angles are in radians. For degrees, write 30°." if IN_RADIANS.match(line) else ""
    return InstantAnswer("calculator", line, note=note)


ORACLE = Oracle(recognise, answer)
