"""Ending credentials and removing people, with a record that outlives the restoring of a backup."""

import hashlib
import time
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Table, delete, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from fourgot.store.tables import all_tables
from fourgot.store.tables.people import account_usage, credentials, people, revocations
from fourgot.store.tables.threads import threads
from fourgot.store.usage import person_account
from fourgot.tiers import reaches


def digest_of(secret: str) -> str:
    # A secret is at least 144 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def personal_tables() -> list[Table]:
    return [table for table in all_tables() if "person" in table.c]


async def record(connection: AsyncConnection, digests: Iterable[str], when: float | None = None) -> None:
    for digest in digests:
        await connection.execute(delete(revocations).filter_by(digest=digest))
        await connection.execute(insert(revocations).values(digest=digest, time=when or time.time()))


async def revoke(connection: AsyncConnection, *conditions: ColumnElement[bool]) -> int:
    """End the credentials that match, and those that were made with them. Gives their number."""
    matching = select(credentials.c.digest).where(*conditions)
    ended = delete(credentials).where(credentials.c.digest.in_(matching) | credentials.c.token.in_(matching))
    digests = list(await connection.scalars(ended.returning(credentials.c.digest)))
    await record(connection, digests)
    return len(digests)


async def remove_person(connection: AsyncConnection, person: str) -> None:
    await record(connection, [digest_of(person)])
    await revoke(connection, credentials.c.person == person)
    for table in personal_tables():
        await connection.execute(delete(table).filter_by(person=person))
    # Deleted long ago, so that they are hidden now and erased by the next tidying.
    await connection.execute(update(threads).filter_by(owner=person).values(deleted=1, share=None))
    await connection.execute(delete(account_usage).filter_by(account=person_account(person)))
    await connection.execute(delete(people).filter_by(id=person))


async def keep_revocations(current: AsyncConnection, restored: AsyncConnection) -> None:
    """End in `restored` what has been ended in `current`."""
    revoked = {row.digest: row.time for row in await current.execute(select(revocations))}
    for digest, when in revoked.items():
        await record(restored, [digest], when)
    for credential in (await restored.execute(select(credentials))).all():
        # A provider's identity has the same digest each time that it is connected.
        is_newer = credential.kind == "identity" and credential.created > revoked.get(credential.digest, 0)
        if credential.digest in revoked and not is_newer:
            await revoke(restored, credentials.c.digest == credential.digest)
    present = {row.id: row for row in await current.execute(select(people))}
    for person in (await restored.execute(select(people))).all():
        changed, now = update(people).filter_by(id=person.id), present.get(person.id)
        if digest_of(person.id) in revoked:
            await remove_person(restored, person.id)
        if person.password and digest_of(person.password) in revoked:
            await restored.execute(changed.values(password=now and now.password))
        if now and not reaches(now.tier, person.tier):
            await restored.execute(changed.values(tier=now.tier))
