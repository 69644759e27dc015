"""Questions about percentages that are not written as a sum: "20 is what percent of 80"."""

import re
from collections.abc import Callable
from typing import NamedTuple

from fourgot.messages.notices import Notice, notice
from fourgot.messages.search import InstantAnswer
from fourgot_search.oracles._reading.numbers import DIGITS

A, B = (rf"[$€£¥]?(?P<{name}>{DIGITS})" for name in "ab")
PERCENT = r"(?:percent(?:age)?|per cent|%)"
OUT_OF = r"(?: (?:out of|of|over|in) | ?/ ?)"


class Form(NamedTuple):
    question: str
    expression: str
    line: str
    page: Callable[..., Notice]  # the line for a page, from the same values


class PercentageQuestion(NamedTuple):
    form: Form
    numbers: dict[str, str]

    @property
    def expression(self) -> str:
        return self.form.expression.format(**self.numbers)

    def answer(self, result: str) -> InstantAnswer:
        values = self.numbers | {"result": result}
        return InstantAnswer("calculator", self.form.line.format(**values), line=self.form.page(**values))


def _share(part: str, percent: str, whole: str) -> Notice:
    return notice("percentage-of", part=_figures(part), percent=_figures(percent), whole=_figures(whole))


def _figures(text: str) -> Notice:
    return notice("figures", text=text)


SHARE = "{a} / {b} * 100", "{a} is {result}% of {b}", lambda a, b, result: _share(a, result, b)
WHOLE = "{a} / {b} * 100", "{a} is {b}% of {result}", lambda a, b, result: _share(a, b, result)
PART = "{b}% of {a}", "{b}% of {a} is {result}", lambda a, b, result: _share(result, b, a)
SCALED = "{a} * 100", "{a} is {result}%", lambda a, result: _figures(f"{a} = {result}%")
MORE = "{a} + {b}%", "{a} + {b}% is {result}", lambda a, b, result: _figures(f"{a} + {b}% = {result}")
LESS = "{a} - {b}%", "{a} - {b}% is {result}", lambda a, b, result: _figures(f"{a} - {b}% = {result}")
CHANGE = (
    "({b} - {a}) / {a} * 100",
    "From {a} to {b} is a change of {result}%",
    lambda a, b, result: notice("percentage-change", first=a, last=b, percent=_figures(result)),
)
FORMS = (
    Form(rf"{A} (?:is )?(?:what|how many|how much|as a|as) {PERCENT} of {B}", *SHARE),
    Form(rf"(?:(?:what|how many|how much) )?{PERCENT} of {B} is {A}", *SHARE),
    Form(rf"(?:(?:what|how many|how much) {PERCENT} is|{PERCENT}(?: of)?) {A}{OUT_OF}{B}", *SHARE),
    Form(rf"{A}{OUT_OF}{B} (?:(?:is what|as a|as|in|to) )?{PERCENT}(?<!\d %)", *SHARE),
    Form(rf"(?=\d?[.,]){A} (?:as a|as|in|to) {PERCENT}", *SCALED),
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
    Form(rf"{B} ?{PERCENT} (?:tip on|tip for) {A}", *PART),
)


def read_percentage(text: str) -> PercentageQuestion | None:
    if "%" in text or "cent" in text:
        for form in FORMS:
            if asked := re.fullmatch(form.question, text):
                return PercentageQuestion(form, asked.groupdict())
    return None
