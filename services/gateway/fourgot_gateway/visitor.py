"""Who is calling. A request has it as `request[VISITOR]`."""

from dataclasses import dataclass

from fourgot.store.tokens import Token
from fourgot.tiers import Tier


@dataclass
class Visitor:
    network: str  # the client's address; for IPv6, its /64
    origin: str  # as the browser sees it: "https://example.com"
    root: str  # the sub-path that begins every link: "" or "/4got"
    is_local: bool  # at the machine that 4got runs on
    token: Token | None = None

    @property
    def tier(self) -> Tier | None:
        return self.token.tier if self.token else None
