"""The ways in which a person is recognised. Only a hash of each secret is kept."""

import secrets
import time
from collections.abc import Collection
from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, delete, exists, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from fourgot.errors import OperatorError
from fourgot.store.people import (
    AccessStore,
    NameTaken,
    Person,
    add_person,
    checked_name,
    folded,
    free_name,
    to_person,
)
from fourgot.store.revocations import digest_of, record, revoke
from fourgot.store.tables.people import credentials, people, revocations
from fourgot.tiers import Tier

Kind = Literal[
    "token",  # a program's
    "session",  # a signed-in browser's
    "invitation",  # good once, to choose a password and sign in
    "link",  # good once, to sign in
    "identity",  # who a proxy or an OpenID provider says that someone is
]
ONE_USE: tuple[Kind, ...] = ("invitation", "link")

FIRST_ADMIN = "first-admin"
MAX_TOKENS = MAX_SESSIONS = 100  # for one person
LINK_SECONDS = 7 * 86400
SESSION_SECONDS = 365 * 86400


class TooManyTokens(OperatorError):
    def __init__(self) -> None:
        super().__init__(f"a person can have {MAX_TOKENS} tokens; revoke one first")


class Credential(Struct):
    digest: str
    kind: Kind
    person: str | None  # None for a link that makes the first admin
    name: str
    created: float
    used: float | None
    token: str | None  # the digest of the token that it ends with

    @property
    def id(self) -> str:
        """For forms."""
        return self.digest[:16]


class Credentials(AccessStore):
    async def find(self, digest: str, *kinds: Kind) -> Credential | None:
        return next(
            iter(await self._all(credentials.c.digest == digest, credentials.c.kind.in_(kinds))), None
        )

    async def of(self, person: str) -> list[Credential]:
        return await self._all(credentials.c.person == person)

    async def all(self) -> list[Credential]:
        return await self._all()

    async def mark_used(self, digests: Collection[str]) -> None:
        marked = update(credentials).where(credentials.c.digest.in_(digests)).values(used=time.time())
        await self._database.execute(marked)

    async def revoke(self, digest: str) -> None:
        async with self._changing() as connection:
            await revoke(connection, credentials.c.digest == digest)

    async def add_token(self, person: str, name: str) -> str:
        """Gives its secret."""
        name = checked_name(name)
        async with self._changing() as connection:
            own = select(credentials.c.name).filter_by(person=person, kind="token")
            names = [folded(each) for each in await connection.scalars(own)]
            if folded(name) in names:
                raise NameTaken(name, "token")
            if len(names) >= MAX_TOKENS:
                raise TooManyTokens
            return await _issue(connection, "token", person, name)

    async def add_token_with_person(self, name: str, tier: Tier, **allowances: int | None) -> str:
        """A token, and a person of its name. One who was left with no way in is taken up again."""
        async with self._changing() as connection:
            has_none = people.c.password.is_(None) & ~exists().where(credentials.c.person == people.c.id)
            left = update(people).where(people.c.folded_name == folded(checked_name(name)), has_none)
            person = await connection.scalar(left.values(tier=tier, **allowances).returning(people.c.id))
            person = person or (await add_person(connection, name, tier, **allowances)).id
            return await _issue(connection, "token", person, checked_name(name))

    async def rotate(self, token: Credential) -> str | None:
        """Gives the new secret, or None if the token has just ended."""
        async with self._changing() as connection:
            if not await revoke(connection, credentials.c.digest == token.digest):
                return None
            return await _issue(connection, "token", token.person, token.name)

    async def start_session(self, person: str, browser: str, token: str | None = None) -> str:
        async with self._changing() as connection:
            own = select(credentials.c.digest).filter_by(person=person, kind="session")
            latest = func.coalesce(credentials.c.used, credentials.c.created).desc()
            await revoke(connection, credentials.c.digest.in_(own.order_by(latest).offset(MAX_SESSIONS - 1)))
            return await _issue(connection, "session", person, browser, token)

    async def adopt_session(self, cookie: str, token: str, browser: str) -> None:
        """Record a session that began before they were stored, unless it has ended."""
        ended = revocations.c.digest.in_([digest_of(cookie), _unrecorded_sessions(token)])
        if await self._database.rows(select(revocations).where(ended)):
            return
        if found := await self.find(token, "token"):
            row = _row(cookie, "session", found.person, browser, token)
            await self._database.execute(
                self._database.upsert(credentials).values(row).on_conflict_do_nothing()
            )

    async def end_sessions(self, person: str, but: str = "") -> None:
        async with self._changing() as connection:
            await _end_sessions(connection, person, but)

    async def set_password(self, person: str, hashed: str, keep_session: str = "") -> None:
        """Whoever knew the old one is signed out."""
        async with self._changing() as connection:
            await _set_password(connection, person, hashed, keep_session)

    async def invite(self, kind: Kind, person: str | None, token: str | None = None) -> str:
        """A secret that is good once, in place of the person's earlier ones."""
        async with self._changing() as connection:
            await revoke(connection, credentials.c.person == person, credentials.c.kind.in_(ONE_USE))
            return await _issue(connection, kind, person, token=token)

    async def link_for_first_admin(self) -> str | None:
        """Unless an admin has a way in. Earlier links stay good."""
        admins = select(people.c.id).filter_by(tier="admin")
        holders = select(credentials.c.person).where(credentials.c.kind.not_in(ONE_USE))
        if await self._database.rows(admins.where(people.c.password.is_not(None) | people.c.id.in_(holders))):
            return None
        async with self._changing() as connection:
            return await _issue(connection, "link", None)

    async def accept(self, invitation: Credential, session: str, browser: str, password: str | None) -> bool:
        """Spend an invitation or a link on a session with this secret. False if it has just been spent."""
        async with self._changing() as connection:
            if not await connection.scalar(select(credentials.c.digest).filter_by(digest=invitation.digest)):
                return False
            await revoke(
                connection, credentials.c.person == invitation.person, credentials.c.kind.in_(ONE_USE)
            )
            person = invitation.person or await _first_admin(connection)
            if password:
                await _set_password(connection, person, password)
            await connection.execute(
                insert(credentials).values(_row(session, "session", person, browser, invitation.token))
            )
        return True

    async def connect(self, identity: str, provider: str, name: str, person: str | None = None) -> Person:
        """Whose an identity is. An unknown one becomes `person`'s, or a newcomer's, named like `name`."""
        async with self._changing() as connection:
            holder = await connection.scalar(
                select(credentials.c.person).filter_by(digest=digest_of(identity))
            )
            if holder is None:
                holder = (
                    person or (await add_person(connection, await free_name(connection, name), "user")).id
                )
                await connection.execute(
                    insert(credentials).values(_row(identity, "identity", holder, provider))
                )
            return to_person((await connection.execute(select(people).filter_by(id=holder))).one())

    async def _all(self, *conditions: ColumnElement[bool]) -> list[Credential]:
        found = select(credentials).where(~_has_expired(), *conditions).order_by(credentials.c.created)
        return msgspec.convert(await self._database.rows(found), list[Credential], from_attributes=True)


def _has_expired() -> ColumnElement[bool]:
    kind, age = credentials.c.kind, time.time() - credentials.c.created
    return (kind.in_(ONE_USE) & (age > LINK_SECONDS)) | ((kind == "session") & (age > SESSION_SECONDS))


def _row(
    secret: str, kind: Kind, person: str | None, name: str, token: str | None = None
) -> dict[str, object]:
    return msgspec.structs.asdict(Credential(digest_of(secret), kind, person, name, time.time(), None, token))


async def _issue(
    connection: AsyncConnection, kind: Kind, person: str | None, name: str = "", token: str | None = None
) -> str:
    secret = f"4got_{secrets.token_urlsafe(32)}"
    await connection.execute(delete(credentials).where(_has_expired()))
    await connection.execute(insert(credentials).values(_row(secret, kind, person, name, token)))
    return secret


async def _first_admin(connection: AsyncConnection) -> str:
    """Someone else may have been given the name, and must not get the tier with it."""
    found = await connection.scalar(select(people.c.id).filter_by(folded_name=FIRST_ADMIN, tier="admin"))
    return found or (await add_person(connection, await free_name(connection, FIRST_ADMIN), "admin")).id


async def _set_password(
    connection: AsyncConnection, person: str, hashed: str, keep_session: str = ""
) -> None:
    if old := await connection.scalar(select(people.c.password).filter_by(id=person)):
        await record(connection, [digest_of(old)])
        await _end_sessions(connection, person, keep_session)
    await revoke(connection, credentials.c.person == person, credentials.c.kind.in_(ONE_USE))
    await connection.execute(update(people).filter_by(id=person).values(password=hashed))


async def _end_sessions(connection: AsyncConnection, person: str, but: str) -> None:
    own = credentials.c.person == person
    await revoke(connection, own, credentials.c.kind == "session", credentials.c.digest != but)
    tokens = await connection.scalars(select(credentials.c.digest).where(own, credentials.c.kind == "token"))
    await record(connection, [_unrecorded_sessions(token) for token in tokens])


def _unrecorded_sessions(token: str) -> str:
    """Stands, among the revocations, for all of a token's sessions that have yet to be adopted."""
    return digest_of(f"sessions of {token}")
