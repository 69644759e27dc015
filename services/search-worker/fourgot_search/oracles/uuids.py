"""A new identifier: "uuid", "generate a random guid", "uuid v7"."""

import re
import secrets
import time
from uuid import UUID, uuid4

from fourgot.messages.notices import notice
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._upstream import Upstream

QUESTION = re.compile(
    r"(?:(?:generate|create|make|get|give me|i need) )?(?:an? )?(?:new )?(?:random )?"
    r"(?:v(?P<before>[47]) )?[ug]uid"
    r"(?: ?(?:v|version )?(?P<after>[47]))?(?: ?gen| generator| generate| random)?(?: online)?"
)


def recognise(query: Query) -> str | None:
    asked = QUESTION.fullmatch(query.text)
    if not asked or query.raw.lower().startswith("what"):  # "what is a uuid" wants it explained
        return None
    return asked["before"] or asked["after"] or "4"


async def answer(version: str, params: Params, upstream: Upstream) -> InstantAnswer:
    made = uuid4() if version == "4" else _uuid7()
    return InstantAnswer("uuids", str(made), remarks=(notice("reload-for-another-uuid", version=version),))


def _uuid7() -> UUID:
    """Milliseconds, the version, and random bits around the variant: RFC 9562, section 5.7."""
    high = time.time_ns() // 10**6 << 16 | 7 << 12 | secrets.randbits(12)
    return UUID(int=high << 64 | 0b10 << 62 | secrets.randbits(62))


ORACLE = Oracle(recognise, answer)
