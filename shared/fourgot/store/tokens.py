"""Access tokens. Only a hash of each is kept."""

import hashlib
import secrets
import time
from typing import Any

from msgspec import Struct
from sqlalchemy import Row, delete, select, update

from fourgot.store.database import Database
from fourgot.store.tables import signing_keys, tokens
from fourgot.tiers import Tier

FIRST_ADMIN = "first-admin"


class Token(Struct, frozen=True):
    name: str
    tier: Tier
    digest: str
    created: float


def digest_of(secret: str) -> str:
    # A secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _new_secret() -> str:
    return f"4got_{secrets.token_urlsafe(32)}"


def _token(row: Row[Any]) -> Token:
    return Token(row.name, row.tier, row.digest, row.created)


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, name: str, tier: Tier, *, invitation: bool = False) -> str | None:
        """The new token's secret, or None if the name is taken."""
        secret = _new_secret()
        row = {"name": name, "tier": tier, "digest": digest_of(secret), "invitation": invitation}
        statement = self._database.upsert(tokens).values(**row, created=time.time()).on_conflict_do_nothing()
        async with self._database.transaction() as connection:
            return secret if (await connection.execute(statement)).rowcount else None

    async def find(self, digest: str) -> Token | None:
        async with self._database.transaction() as connection:
            found = await connection.execute(
                select(tokens).where(tokens.c.digest == digest, ~tokens.c.invitation)
            )
        return next(map(_token, found), None)

    async def all(self) -> list[Token]:
        async with self._database.transaction() as connection:
            found = await connection.execute(
                select(tokens).where(~tokens.c.invitation).order_by(tokens.c.name)
            )
        return [_token(row) for row in found]

    async def revoke(self, name: str) -> bool:
        async with self._database.transaction() as connection:
            return bool((await connection.execute(delete(tokens).where(tokens.c.name == name))).rowcount)

    async def invite_first_admin(self) -> str | None:
        """While there is no admin: a secret that signs one in once. It replaces any earlier one."""
        async with self._database.transaction() as connection:
            await connection.execute(delete(tokens).where(tokens.c.invitation))
        if any(token.tier == "admin" for token in await self.all()):
            return None
        return await self.add(FIRST_ADMIN, "admin", invitation=True)

    async def accept_invitation(self, secret: str) -> Token | None:
        statement = (
            update(tokens)
            .where(tokens.c.digest == digest_of(secret), tokens.c.invitation)
            .values(digest=digest_of(_new_secret()), invitation=False)
            .returning(tokens)
        )
        async with self._database.transaction() as connection:
            return next(map(_token, await connection.execute(statement)), None)


async def signing_key(database: Database) -> bytes:
    """The key that all gateways of an instance sign with, made by the first to ask."""
    new = database.upsert(signing_keys).values(name="gateway", key=secrets.token_bytes(32))
    async with database.transaction() as connection:
        await connection.execute(new.on_conflict_do_nothing())
        key: bytes = (await connection.execute(select(signing_keys).filter_by(name="gateway"))).one().key
    return key
