"""Arithmetic: "15% of 80", "2^10", "sqrt(2) * 3"."""

import re
from fractions import Fraction

from fourgot.messages.notices import notice
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.numbers import show
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.oracles.calculator.functions import NoValue, TooLarge
from fourgot_search.oracles.calculator.lookalikes import is_lookalike
from fourgot_search.oracles.calculator.parser import NotArithmetic, as_read, evaluate
from fourgot_search.oracles.calculator.percentages import read_percentage

PERCENT_DIGITS = 6

INSISTING = re.compile(r"^(?:calculate |calc |what does |= ?)|(?: ?=| equals?)$")
OPERATION = re.compile(
    r"[-+*/^×÷·x%] ?[-(\d.a-zπ√$€£¥]|[\d)][(!π]|[a-z]\(|√|\d : \d|⁄.*[a-z]|[/÷⁄].*⁄"
    r"|\b(?:plus|minus|times|by|of|off|raised|mod|modulo|squared|cubed|factorial|sqrt|cbrt|sin|cos|tan|log|ln)\b"
)
SIGNS = {" of ": " × ", " squared": "²", " cubed": "³"}  # for readers of other languages
WORDS = re.compile(r"(?<!root) of | squared| cubed")
IN_RADIANS = re.compile(r"(?!.*(?:°|deg|pi|π)).*(?:sin|cos|tan)")


def calculate(text: str) -> str:
    """The result, or a sentence that starts with "error: "."""
    expression = INSISTING.sub("", Query.read(text).text)
    try:
        percentage = read_percentage(expression)
        return show(evaluate(percentage.expression if percentage else as_read(expression)))
    except (NotArithmetic, NoValue) as error:
        return f"error: {error}"


def recognise(query: Query) -> InstantAnswer | None:
    """The finished answer, since only working it out tells whether a query is arithmetic."""
    if query.text not in ("pi", "π") and not any(map(str.isdecimal, query.text)):
        return None
    expression, insisted = INSISTING.subn("", query.text)
    try:
        if percentage := read_percentage(expression):
            return percentage.answer(show(evaluate(percentage.expression), PERCENT_DIGITS))
        return (
            _equation(as_read(expression), query.language)
            if insisted or _asks_for_a_result(expression)
            else None
        )
    except TooLarge:
        if expression[:-1].isdecimal():  # "2027!" is a cheer
            return None
        line = notice("too-large-to-calculate", sum=expression)
        return InstantAnswer("calculator", f"{expression} is too large to calculate", line=line)
    except (NotArithmetic, NoValue):
        return None


def _asks_for_a_result(expression: str) -> bool:
    return expression in ("pi", "π") or (bool(OPERATION.search(expression)) and not is_lookalike(expression))


def _equation(expression: str, language: str) -> InstantAnswer:
    value = evaluate(expression)
    text = f"{expression} {'=' if Fraction(show(value)) == value else '≈'} {show(value)}"
    is_english = language.startswith(("all", "en")) or not language
    figures = text if is_english else WORDS.sub(lambda word: SIGNS[word[0]], text)
    remarks = (notice("angles-are-in-radians"),) if IN_RADIANS.match(text) else ()
    return InstantAnswer("calculator", text, line=notice("figures", text=figures), remarks=remarks)


async def answer(finished: InstantAnswer, params: Params, upstream: Upstream) -> InstantAnswer:
    return finished


ORACLE = Oracle(recognise, answer, translated=True)
