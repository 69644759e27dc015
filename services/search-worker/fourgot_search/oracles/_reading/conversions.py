"""The ways to ask for one thing in terms of another, for units and for money."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_LENGTH = 100

LINK = re.compile(r"(?=( (?:in|to|into|as|vs|em) | ?(?:=|->|→) ?(?:\? )?))")  # looks ahead: "5 in in cm"
QUESTIONS = (
    re.compile(
        r"how (?:many|much) (?P<target>.+?) "
        r"(?:(?:are |is )?(?:there )?(?:in|to)|is|are|per|(?:do i get )?for|makes?(?: up)?|equals?|does)"
        r" (?P<source>.+)"
    ),
    re.compile(
        r"(?P<source>.+?) (?:(?:is|are|is equal to|equals?|makes?|=) )?"
        r"(?:how (?:many|much)|what)(?: in)? (?P<target>.+)"
    ),
    re.compile(r"(?P<target>[^\d$€£¥]+?) in (?P<source>(?:an? |one |\d).+)"),  # "feet in a mile"
)
FILLER = re.compile(
    r"^(?:how (?:much|long|far|big|tall|heavy|fast|hot) (?:is|are|does)|what are|change|calculate|from) "
    r"| (?:(?:worth|weigh|converted)(?= in | to )|(?<=\d )from(?= )|(?:conversion|converter|is|equals?)$)"
)
AMOUNT_LAST = re.compile(r"(\D+) (?:for )?(\d[\d.,]*k?)")  # "usd to eur 100"


class Reading(NamedTuple):
    source: str  # with its amount, if it has one
    target: str
    is_linked: bool  # "10 km in miles", and not just "10 km miles"


def readings(text: str) -> Iterator[Reading]:
    """Every way to part `text`, the likeliest first. Most are nonsense, which the caller will not know."""
    if len(text) > MAX_LENGTH:
        return
    text = FILLER.sub("", text)
    if (last := AMOUNT_LAST.fullmatch(text)) and LINK.search(last[1]):
        text = f"{last[2]} {last[1]}"
    for question in QUESTIONS:
        if asked := question.fullmatch(text):
            yield Reading(asked["source"], asked["target"], True)
    for link in LINK.finditer(text):
        yield Reading(text[: link.start()], text[link.end(1) :], True)
    if any(map(str.isdecimal, text)):
        for space in re.finditer(" ", text):
            yield Reading(text[: space.start()], text[space.end() :], False)
