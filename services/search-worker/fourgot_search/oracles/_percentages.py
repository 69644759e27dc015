"""Questions about percentages that are not written as a sum: "20 is what percent of 80"."""

import re
from typing import NamedTuple

from fourgot_search.oracles._numbers import DIGITS

A, B = (rf"[$€£¥]?(?P<{name}>{DIGITS})" for name in "ab")
PERCENT = r"(?:percent(?:age)?|per cent|%)"


class Form(NamedTuple):
    question: str
    expression: str
    line: str


SHARE = "{a} / {b} * 100", "{a} is {result}% of {b}"
FORMS = (
    Form(rf"{A} (?:is )?(?:what|how many|how much|as a) {PERCENT} of {B}", *SHARE),
    Form(rf"(?:(?:what|how many|how much) )?{PERCENT} of {B} is {A}", *SHARE),
    Form(rf"(?:(?:what|how many|how much) {PERCENT} is|{PERCENT} of) {A}(?: out of | of | in |/){B}", *SHARE),
    Form(rf"{A}(?: out of | of | ?/ ?){B} (?:(?:is what|as a|as|in|to) )?{PERCENT}(?<!\d %)", *SHARE),
    Form(rf"{A} is {B} ?{PERCENT} of what(?: number)?", "{a} / {b} * 100", "{a} is {b}% of {result}"),
    Form(
        rf"{PERCENT} (?:change|increase|decrease) (?:from )?{A} to {B}",
        "({b} - {a}) / {a} * 100",
        "From {a} to {b} is a change of {result}%",
    ),
    Form(rf"increase {A} by {B} ?{PERCENT}", "{a} + {b}%", "{a} + {b}% is {result}"),
    Form(rf"(?:decrease|reduce) {A} by {B} ?{PERCENT}", "{a} - {b}%", "{a} - {b}% is {result}"),
)


def as_arithmetic(text: str) -> tuple[str, str] | None:
    """The expression, and the line that answers, with {result} left to fill in."""
    if "%" in text or "cent" in text:
        for form in FORMS:
            if asked := re.fullmatch(form.question, text):
                numbers = asked.groupdict()
                return form.expression.format(**numbers), form.line.format(**numbers, result="{result}")
    return None
