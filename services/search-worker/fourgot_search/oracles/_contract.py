"""What an oracle is. Each public module here defines one as `ORACLE`, and gives it its name."""

import re
import unicodedata
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._reading.numbers import settle_separators
from fourgot_search.oracles._upstream import Upstream

Question = TypeVar("Question")

PLAIN_SIGNS = str.maketrans({"−": "-", "–": "-", "¿": "", "’": "'", "′": "'", "”": '"', "“": '"', "″": '"'})
SUPERSCRIPT = re.compile(r"⁻?[⁰¹²³⁴-⁹]+")
VULGAR_FRACTION = re.compile(r"[¼-¾⅐-⅞]")
COURTESY = re.compile(r"(?:please )?(?:(?:what is|what's|whats|how much is|convert|tell me) (?:the )?)?")


class Query(NamedTuple):
    raw: str  # as it was typed
    text: str  # lower case, plain signs, single spaces, and no "what is" or "?" around it
    language: str  # the visitor's, which says whether 1.000 is one or a thousand

    @classmethod
    def read(cls, raw: str, language: str = "") -> "Query":
        text = raw
        if not text.isascii():
            # Normalising alone would turn 2³ into 23, and 1½ into eleven halves. A sign such as ½ is left
            # with the fraction slash, U+2044, which tells that it is one number.
            text = VULGAR_FRACTION.sub(r" \g<0>", SUPERSCRIPT.sub(r"^\g<0>", text)).replace("º", "°")
            text = unicodedata.normalize("NFKC", text).translate(PLAIN_SIGNS)
        text = COURTESY.sub("", " ".join(text.lower().split()), 1).rstrip("? ").removesuffix(" please")
        return cls(raw.strip(), settle_separators(text, language), language)


@dataclass(frozen=True)
class Oracle(Generic[Question]):
    # Runs on every search, so it is quick and does no I/O. None means that the query is not for this oracle.
    recognise: Callable[[Query], Question | None]
    answer: Callable[[Question, Params, Upstream], Awaitable[InstantAnswer | None]]
    network: Literal["never", "sometimes", "always"] = "never"
    min_interval: float = 1  # seconds between its requests, after a small burst
    anonymous_interval: float = 0  # a longer one, where that applies to operators who give no contact
    upstream: str = ""  # the engines with whom it shares pacing, suspension and proxy
    translated: bool = False  # it is also shown German, French and Spanish queries, put into English
    family_friendly: bool = True  # False: it is left out under strict safe search
