"""Digests of text: "sha256 hello", 'md5 of "two words "'."""

import hashlib

from fourgot.messages.search import InstantAnswer, Params
from fourgot.search.text_commands import TextCommand, read_command
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._upstream import Upstream


def recognise(query: Query) -> TextCommand | None:
    command = read_command(query.raw)
    return command if command and command.oracle == "hashes" else None


async def answer(command: TextCommand, params: Params, upstream: Upstream) -> InstantAnswer:
    algorithm, text = command.verb.replace("sha-", "sha"), command.text
    digest = hashlib.new(algorithm.replace("-", "_"), text.encode(), usedforsecurity=False)
    return InstantAnswer("hashes", digest.hexdigest(), title=f"{algorithm.upper()} of “{text}”")


ORACLE = Oracle(recognise, answer)
