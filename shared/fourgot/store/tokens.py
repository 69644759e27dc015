"""Access tokens, sign-in links and ended sessions. Only a hash of each secret is kept."""

import hashlib
import re
import secrets
import time

import msgspec
from msgspec import Struct
from sqlalchemy import Executable, delete, exists, select, update

from fourgot.errors import OperatorError
from fourgot.store.database import Database, StoreError
from fourgot.store.tables.people import ended_sessions, signing_keys, tokens
from fourgot.tiers import Tier

FIRST_ADMIN = "first-admin"
NAME = re.compile(r"[\w.@ -]{1,64}")
LARGEST_ALLOWANCE = 2_000_000_000


class Token(Struct, frozen=True):
    name: str
    tier: Tier
    digest: str
    created: float
    runs_per_day: int | None = None
    tokens_per_day: int | None = None  # a model's tokens


def digest_of(secret: str) -> str:
    # A secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _new_secret() -> str:
    return f"4got_{secrets.token_urlsafe(32)}"


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(
        self, name: str, tier: Tier, *, runs_per_day: int | None = None, tokens_per_day: int | None = None
    ) -> str:
        """The new token's secret. Raises OperatorError for a name that will not do."""
        name, secret = name.strip(), _new_secret()
        if not NAME.fullmatch(name):
            raise OperatorError("a token's name is 1 to 64 letters, digits, spaces and . @ _ -")
        token = Token(name, tier, digest_of(secret), time.time(), runs_per_day, tokens_per_day)
        if not await self._insert(token, invitation=False):
            raise OperatorError(f'a token named "{name}" exists; revoke it first or choose another name')
        return secret

    async def find(self, digest: str, *, session: str | None = None) -> Token | None:
        """With `session`, nothing is found once that browser has signed out."""
        query = select(tokens).where(tokens.c.digest == digest, ~tokens.c.invitation)
        if session is not None:
            query = query.where(
                ~exists().where(ended_sessions.c.token == digest, ended_sessions.c.id == session)
            )
        return next(iter(await self._rows(query)), None)

    async def all(self) -> list[Token]:
        return await self._rows(select(tokens).where(~tokens.c.invitation).order_by(tokens.c.name))

    async def revoke(self, name: str) -> bool:
        async with self._database.transaction() as connection:
            digest = await connection.scalar(delete(tokens).filter_by(name=name).returning(tokens.c.digest))
            await connection.execute(delete(ended_sessions).filter_by(token=digest))
        return digest is not None

    async def end_session(self, digest: str, session: str) -> None:
        ended = self._database.upsert(ended_sessions).values(token=digest, id=session)
        async with self._database.transaction() as connection:
            await connection.execute(ended.on_conflict_do_nothing())

    async def invite(self, name: str = FIRST_ADMIN) -> str | None:
        """A secret that signs a browser in as `name`, once, in place of any earlier one.

        None if there is no such token. That of the first admin is made here, and has no other secret.
        """
        if name == FIRST_ADMIN:
            await self._insert(Token(name, "admin", digest_of(_new_secret()), time.time()), invitation=True)
        secret = _new_secret()
        invited = update(tokens).filter_by(name=name).values(link=digest_of(secret)).returning(tokens)
        return secret if await self._rows(invited) else None

    async def invite_first_admin(self) -> str | None:
        """An invitation while there is no admin. Once there is one, an unused invitation is withdrawn."""
        if not any(token.tier == "admin" for token in await self.all()):
            return await self.invite()
        async with self._database.transaction() as connection:
            await connection.execute(delete(tokens).where(tokens.c.invitation))
        return None

    async def accept_invitation(self, secret: str) -> Token | None:
        accepted = update(tokens).filter_by(link=digest_of(secret)).values(link=None, invitation=False)
        return next(iter(await self._rows(accepted.returning(tokens))), None)

    async def _insert(self, token: Token, *, invitation: bool) -> bool:
        new = self._database.upsert(tokens).values(**msgspec.structs.asdict(token), invitation=invitation)
        async with self._database.transaction() as connection:
            return bool((await connection.execute(new.on_conflict_do_nothing())).rowcount)

    async def _rows(self, statement: Executable) -> list[Token]:
        async with self._database.transaction() as connection:
            rows = (await connection.execute(statement)).all()
        return msgspec.convert(rows, list[Token], from_attributes=True)


async def signing_key(database: Database) -> bytes:
    """The key that all gateways of an instance sign with, made by the first to ask."""
    stored = select(signing_keys.c.key).filter_by(name="gateway")
    new = database.upsert(signing_keys).values(name="gateway", key=secrets.token_bytes(32))
    try:
        async with database.transaction() as connection:
            if not await connection.scalar(stored):
                await connection.execute(new.on_conflict_do_nothing())
            key: bytes = (await connection.execute(stored)).scalar_one()
    except StoreError as error:
        raise OperatorError(f"cannot keep a signing key in {database.place}: {error}") from None
    return key
