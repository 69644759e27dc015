"""What research has spent on each UTC day: in all, and for each account that can have an allowance."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import select

from fourgot.store.database import Database
from fourgot.store.tables.people import account_usage, token_usage


class Spent(NamedTuple):
    runs: int = 0
    tokens: int = 0


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def person_account(person: str) -> str:
    return f"person:{person}"


def profile_account(name: str) -> str:
    return f"profile:{name}"


class Usage:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, accounts: Iterable[str], *, runs: int = 0, tokens: int = 0) -> None:
        """Charge each of `accounts`. Tokens also count towards the instance's total."""
        day, upsert, used = today(), self._database.upsert, account_usage.c
        async with self._database.transaction() as connection:
            await connection.execute(
                upsert(token_usage)
                .values(day=day, tokens=tokens)
                .on_conflict_do_update(index_elements=["day"], set_={"tokens": token_usage.c.tokens + tokens})
            )
            for account in accounts:
                more = {"runs": used.runs + runs, "tokens": used.tokens + tokens}
                await connection.execute(
                    upsert(account_usage)
                    .values(day=day, account=account, runs=runs, tokens=tokens)
                    .on_conflict_do_update(index_elements=["day", "account"], set_=more)
                )

    async def tokens_today(self) -> int:
        async with self._database.reading() as connection:
            return await connection.scalar(select(token_usage.c.tokens).filter_by(day=today())) or 0

    async def by_account_today(self) -> dict[str, Spent]:
        found = await self._database.rows(select(account_usage).filter_by(day=today()))
        return {row.account: Spent(row.runs, row.tokens) for row in found}

    async def of_person_today(self, person: str) -> Spent:
        own = select(account_usage).filter_by(day=today(), account=person_account(person))
        return next((Spent(row.runs, row.tokens) for row in await self._database.rows(own)), Spent())
