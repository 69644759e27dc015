"""Questions about percentages that are not written as a sum: "20 is what percent of 80"."""

import re
from typing import NamedTuple

from fourgot_search.oracles._reading.numbers import DIGITS

A, B = (rf"[$€£¥]?(?P<{name}>{DIGITS})" for name in "ab")
PERCENT = r"(?:percent(?:age)?|per cent|%)"
OUT_OF = r"(?: (?:out of|of|over|in) | ?/ ?)"


class Form(NamedTuple):
    question: str
    expression: str
    line: str


SHARE = "{a} / {b} * 100", "{a} is {result}% of {b}"
WHOLE = "{a} / {b} * 100", "{a} is {b}% of {result}"
CHANGE = "({b} - {a}) / {a} * 100", "From {a} to {b} is a change of {result}%"
MORE = "{a} + {b}%", "{a} + {b}% is {result}"
LESS = "{a} - {b}%", "{a} - {b}% is {result}"
FORMS = (
    Form(rf"{A} (?:is )?(?:what|how many|how much|as a|as) {PERCENT} of {B}", *SHARE),
    Form(rf"(?:(?:what|how many|how much) )?{PERCENT} of {B} is {A}", *SHARE),
    Form(rf"(?:(?:what|how many|how much) {PERCENT} is|{PERCENT}(?: of)?) {A}{OUT_OF}{B}", *SHARE),
    Form(rf"{A}{OUT_OF}{B} (?:(?:is what|as a|as|in|to) )?{PERCENT}(?<!\d %)", *SHARE),
    Form(rf"(?=\d?[.,]){A} (?:as a|as|in|to) {PERCENT}", "{a} * 100", "{a} is {result}%"),
    Form(rf"{A} is {B} ?{PERCENT} of what(?: number)?", *WHOLE),
    Form(rf"{B} ?{PERCENT} of what(?: number)? is {A}", *WHOLE),
    Form(rf"{PERCENT} (?:change|increase|decrease) (?:from )?{A} to {B}", *CHANGE),
    Form(rf"(?:from )?{A} to {B} (?:is what )?{PERCENT} (?:change|increase|decrease)", *CHANGE),
    Form(rf"increase {A} by {B} ?{PERCENT}", *MORE),
    Form(rf"{A} increased by {B} ?{PERCENT}", *MORE),
    Form(rf"add {B} ?{PERCENT} to {A}", *MORE),
    Form(rf"{B} ?{PERCENT} more than {A}", *MORE),
    Form(rf"(?:decrease|reduce) {A} by {B} ?{PERCENT}", *LESS),
    Form(rf"{A} (?:decreased|reduced) by {B} ?{PERCENT}", *LESS),
    Form(rf"{B} ?{PERCENT} (?:less than|discount on|discount off?) {A}", *LESS),
    Form(rf"{B} ?{PERCENT} (?:tip on|tip for|von|de) {A}", "{b}% of {a}", "{b}% of {a} is {result}"),
)


def as_arithmetic(text: str) -> tuple[str, str] | None:
    """The expression, and the line that answers, with {result} left to fill in."""
    if "%" in text or "cent" in text:
        for form in FORMS:
            if asked := re.fullmatch(form.question, text):
                numbers = asked.groupdict()
                return form.expression.format(**numbers), form.line.format(**numbers, result="{result}")
    return None
