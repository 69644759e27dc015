"""Digests of text: "sha256 hello", 'md5 of "two words "'."""

import hashlib
import re

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._operands import operand
from fourgot_search.oracles._upstream import Upstream

COMMAND = re.compile(
    r"(md5|sha-?(?:1|224|256|384|512)|sha3-(?:224|256|384|512)|blake2[bs])(?:sum| hash)?(?: of|:)? (.+)",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)


def recognise(query: Query) -> tuple[str, str] | None:
    if (command := COMMAND.fullmatch(query.raw)) and (text := operand(command[2])) is not None:
        return command[1].lower().replace("sha-", "sha"), text
    return None


async def answer(question: tuple[str, str], params: Params, upstream: Upstream) -> InstantAnswer:
    algorithm, text = question
    digest = hashlib.new(algorithm.replace("-", "_"), text.encode(), usedforsecurity=False)
    return InstantAnswer("hashes", digest.hexdigest(), title=f"{algorithm.upper()} of “{text}”")


ORACLE = Oracle(recognise, answer)
