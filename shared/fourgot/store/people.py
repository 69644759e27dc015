"""People: who they are, what they may do, and what they have chosen."""

import re
import secrets
import time
import unicodedata
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

import msgspec
from msgspec import Struct, json
from sqlalchemy import ColumnElement, Row, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from fourgot.config.preferences import Locks
from fourgot.errors import OperatorError
from fourgot.store.database import Database
from fourgot.store.revocations import personal_tables, remove_person
from fourgot.store.tables.people import access, credentials, people
from fourgot.store.tables.threads import threads
from fourgot.tiers import Tier

MAX_NAME_LENGTH = 64
NOT_IN_NAMES = re.compile(r"[^\w.@+' -]")
LARGEST_ALLOWANCE = 2_000_000_000


class BadName(OperatorError):
    def __init__(self) -> None:
        super().__init__(f"a name is 1 to {MAX_NAME_LENGTH} letters, digits, spaces and . @ _ - + '")


class NameTaken(OperatorError):
    def __init__(self, name: str, what: str) -> None:
        super().__init__(f'a {what} named "{name}" exists; choose another name')
        self.name = name


class Person(Struct, frozen=True):
    id: str
    name: str
    tier: Tier
    created: float
    runs_per_day: int | None
    tokens_per_day: int | None  # a model's tokens
    password: str | None  # its hash
    preferences: str | None  # JSON that the gateway reads; None until they have saved some
    locks: Locks


class SharedThread(Struct):
    id: str
    owner: str
    share: str
    updated: float


class AccessStore:
    """Changes take turns, and each gives the tables a new version, which gateways watch."""

    def __init__(self, database: Database, on_change: Callable[[], None] = lambda: None) -> None:
        self._database = database
        self._on_change = on_change

    @asynccontextmanager
    async def _changing(self) -> AsyncIterator[AsyncConnection]:
        async with self._database.transaction() as connection:
            await connection.execute(update(access).values(version=secrets.token_hex(8)))
            yield connection
        self._on_change()


class People(AccessStore):
    async def add(self, name: str, tier: Tier, **columns: object) -> Person:
        async with self._changing() as connection:
            return await add_person(connection, name, tier, **columns)

    async def get(self, person: str) -> Person | None:
        return await self._find(people.c.id == person) if person.isprintable() else None

    async def named(self, name: str) -> Person | None:
        return await self._find(people.c.folded_name == folded(name)) if folded(name).isprintable() else None

    async def all(self) -> list[Person]:
        return [to_person(row) for row in await self._database.rows(select(people).order_by("folded_name"))]

    async def change(
        self, person: str, *, name: str | None = None, locks: Locks | None = None, **columns: object
    ) -> None:
        async with self._changing() as connection:
            if name is not None:
                columns |= await _name_columns(connection, name, person)
            if locks is not None:
                columns["locks"] = json.encode(locks).decode()
            await connection.execute(update(people).filter_by(id=person).values(columns))

    async def change_preferences(self, person: str, change: Callable[[str | None], str]) -> None:
        """`change` gets what is stored now, so that two devices do not undo each other."""
        async with self._changing() as connection:
            stored = await connection.scalar(select(people.c.preferences).filter_by(id=person))
            await connection.execute(update(people).filter_by(id=person).values(preferences=change(stored)))

    async def remove(self, person: str) -> None:
        async with self._changing() as connection:
            await remove_person(connection, person)

    async def version_and_guest_locks(self) -> tuple[str, Locks]:
        [row] = await self._database.rows(select(access))
        return row.version, json.decode(row.guest_locks)

    async def lock_guests(self, locks: Locks) -> None:
        async with self._changing() as connection:
            await connection.execute(update(access).values(guest_locks=json.encode(locks).decode()))

    async def threads_of(self, person: str) -> list[str]:
        kept = select(threads.c.id).filter_by(owner=person, deleted=None).order_by(threads.c.updated)
        return [row.id for row in await self._database.rows(kept)]

    async def shared_threads(self) -> list[SharedThread]:
        """Everyone's, guests' too, latest first."""
        shared = select(threads).where(threads.c.share.is_not(None), threads.c.deleted.is_(None))
        rows = await self._database.rows(shared.order_by(threads.c.updated.desc()))
        return msgspec.convert(rows, list[SharedThread], from_attributes=True)

    async def rows_of(self, person: str) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        """What other tables hold of a person, with each table's name. It has no secret's digest."""
        async with self._database.reading() as connection:
            for table in personal_tables():
                if table.name.startswith("library_"):  # it has a form of its own
                    continue
                hidden = ("person", "digest", "token") if table is credentials else ("person",)
                shown = select(*(column for column in table.c if column.name not in hidden))
                async for row in await connection.stream(shown.where(table.c.person == person)):
                    yield table.name, {str(name): value for name, value in row._asdict().items()}

    async def _find(self, condition: ColumnElement[bool]) -> Person | None:
        return next(map(to_person, await self._database.rows(select(people).where(condition))), None)


def folded(name: str) -> str:
    """Names are told apart by more than case and spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def checked_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or NOT_IN_NAMES.search(name):
        raise BadName
    return name


def to_person(row: Row[*tuple[Any, ...]]) -> Person:
    fields = {name: getattr(row, name) for name in Person.__struct_fields__}
    return Person(**fields | {"locks": json.decode(row.locks)})


async def add_person(connection: AsyncConnection, name: str, tier: Tier, **columns: object) -> Person:
    person = secrets.token_hex(12)
    columns |= await _name_columns(connection, name, person)
    new = insert(people).values(id=person, tier=tier, created=time.time(), locks="{}", **columns)
    return to_person((await connection.execute(new.returning(people))).one())


async def free_name(connection: AsyncConnection, wanted: str) -> str:
    """The nearest name that is allowed, and that nobody has."""
    stem = NOT_IN_NAMES.sub("", unicodedata.normalize("NFC", wanted))[: MAX_NAME_LENGTH - 8].strip() or "user"
    taken = set(await connection.scalars(select(people.c.folded_name)))
    names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    return next(name for name in names if folded(name) not in taken)


async def _name_columns(connection: AsyncConnection, typed: str, person: str) -> dict[str, object]:
    name = checked_name(typed)
    if await connection.scalar(select(people.c.id).filter_by(folded_name=folded(name))) not in (None, person):
        raise NameTaken(name, "person")
    return {"name": name, "folded_name": folded(name)}
