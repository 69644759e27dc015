"""For callers that have yet to move to `credentials` and `people`."""

from typing import NamedTuple

from fourgot.store.credentials import Credentials


class Token(NamedTuple):
    name: str
    digest: str
    tokens_per_day: int | None


Tokens = Credentials
