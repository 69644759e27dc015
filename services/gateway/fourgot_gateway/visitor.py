"""Who is calling. A request has it as `request[VISITOR]`."""

from dataclasses import dataclass, field

from fourgot.config.preferences import Locks
from fourgot.store.credentials import Credential
from fourgot.store.people import Person
from fourgot.tiers import Tier


@dataclass
class Visitor:
    network: str  # the client's address; for IPv6, its /64
    origin: str  # as the browser sees it: "https://example.com"
    root: str  # the sub-path that begins every link: "" or "/4got"
    is_local: bool  # at the machine that 4got runs on
    person: Person | None = None  # None for a guest
    credential: Credential | None = None  # what the person was recognised by
    locks: Locks = field(default_factory=dict)

    def url(self, path: str) -> str:
        """A path of this instance as a whole address."""
        return f"{self.origin}{self.root}{path}"

    @property
    def tier(self) -> Tier | None:
        return self.person.tier if self.person else None
