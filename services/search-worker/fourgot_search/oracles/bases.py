"""Whole numbers in another base: "255 in hex", "0b1010 to decimal"."""

import re

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._upstream import Upstream

FORMATS = {"hex": "#x", "hexadecimal": "#x", "binary": "#b", "octal": "#o", "decimal": "d"}
NUMBER = r"0x[0-9a-f]{1,64}|0b[01]{1,256}|0o[0-7]{1,86}|0|[1-9][0-9]{0,77}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,25}"
NUMBER += r"|[1-9][0-9]{0,2}(?:\.[0-9]{3}){2,25}"
QUESTION = re.compile(rf"({NUMBER}) (?:in|to|as) ({'|'.join(FORMATS)})")


def recognise(query: Query) -> re.Match[str] | None:
    return QUESTION.fullmatch(query.text)


async def answer(question: re.Match[str], params: Params, upstream: Upstream) -> InstantAnswer | None:
    number, base = question.groups()
    result = format(int(re.sub("[.,]", "", number), 0), FORMATS[base])
    return None if result == number else InstantAnswer("bases", f"{number} = {result}")


ORACLE = Oracle(recognise, answer, translated=True)
