"""People and their credentials, remembered so that a request needs no query.

The command line changes them too, and may have no Redis. So it is the database that is watched.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fourgot.config.preferences import Locks
from fourgot.store import Database, StoreError
from fourgot.store.credentials import Credential, Credentials, Kind
from fourgot.store.people import People, Person

WATCH_SECONDS = 0.75
TRUST_SECONDS = 1.5  # after which nobody is let in until the database has answered again
MARK_SECONDS = 3600  # how far behind a credential's time of use may be


class Directory:
    def __init__(self, database: Database) -> None:
        self.people = People(database, self._forget)
        self.credentials = Credentials(database, self._forget)
        self.guest_locks: Locks = {}  # the last that were read: guests search on while the database is away
        self._query: asyncio.Task[None] | None = None
        self._checked = -TRUST_SECONDS
        self._version = ""
        self._used: set[str] = set()
        self._forget()

    async def find(self, digest: str, kind: Kind) -> tuple[Person, Credential] | None:
        await self._check_if_older(TRUST_SECONDS)
        known = self._credentials  # a change replaces it, so that what is being read now is not kept
        if not (credential := known.get(digest) or await self.credentials.find(digest, kind)):
            return None
        known[digest] = credential
        if credential.kind != kind or not (person := await self.person(credential.person or "")):
            return None
        if time.time() - (credential.used or 0) > MARK_SECONDS:
            credential.used = time.time()
            self._used.add(digest)
        return person, credential

    async def person(self, person: str) -> Person | None:
        known = self._people
        if person not in known:
            known[person] = await self.people.get(person)
        return known[person]

    async def check(self) -> None:
        """Catch up with the database now."""
        await self._check_if_older(0)

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        await self.check()
        task = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.gather(task, *filter(None, [self._query]), return_exceptions=True)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            with suppress(StoreError):
                await self.check()
                if used := self._used:
                    self._used = set()
                    await self.credentials.mark_used(used)

    async def _check_if_older(self, seconds: float) -> None:
        oldest = time.monotonic() - seconds
        while self._checked < oldest:
            # One query for all who wait, since a database that is away takes seconds to say so.
            if self._query is None or self._query.done():
                self._query = asyncio.create_task(self._read_version())
            await asyncio.shield(self._query)

    async def _read_version(self) -> None:
        asked = time.monotonic()
        version, self.guest_locks = await self.people.version_and_guest_locks()
        if version != self._version:
            self._forget()
        self._version, self._checked = version, asked

    def _forget(self) -> None:
        self._people: dict[str, Person | None] = {}
        self._credentials: dict[str, Credential] = {}
