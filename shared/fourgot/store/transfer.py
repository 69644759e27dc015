"""Copying all that one database holds into another, of either kind, for a backup and for its restore."""

import time

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from fourgot.store.database import Database
from fourgot.store.revocations import digest_of, keep_revocations, record
from fourgot.store.tables import all_tables
from fourgot.store.tables.people import credentials, revocations, signing_keys
from fourgot.store.tables.threads import threads

ROWS_AT_ONCE = 20  # a row can hold an upload
FIRST_WITH_REVOCATIONS = "0005"


async def copy_database(source: Database, target: Database) -> None:
    """Replace what `target` holds, wholly or not at all. `source` may be in use."""
    async with source.snapshot() as reader, target.transaction() as writer:
        for table in all_tables():
            await writer.execute(delete(table))
            found = await reader.stream(select(table))
            async for rows in found.mappings().partitions(ROWS_AT_ONCE):
                await writer.execute(insert(table), [dict(row) for row in rows])
            if not target.file and (serial := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, serial.name)
                await writer.execute(select(func.setval(sequence, func.max(serial))))


async def restore_database(backup: Database, target: Database) -> None:
    """What was revoked in `target` stays revoked, and threads begin their time anew. `backup` is changed."""
    async with target.reading() as current, backup.transaction() as restored:
        await record(restored, await _links(current, deleted=True))
        is_same_instance = (key := await _key(current)) and key == await _key(restored)
        if is_same_instance and backup.first_revision < FIRST_WITH_REVOCATIONS:
            # Nothing recorded revocations then, so what the instance no longer has was revoked.
            await record(restored, await _secrets(restored) - await _secrets(current))
            await keep_revocations(restored, restored)
        await keep_revocations(current, restored)
        revoked = set(await restored.scalars(select(revocations.c.digest)))
        for secret in await restored.scalars(select(threads.c.share).where(threads.c.share.is_not(None))):
            if digest_of(secret) in revoked:
                await restored.execute(update(threads).filter_by(share=secret).values(share=None))
        await restored.execute(update(threads).values(restored=time.time()))
    await copy_database(backup, target)


async def _links(connection: AsyncConnection, *, deleted: bool) -> set[str]:
    """The digests of shared links."""
    shared = select(threads.c.share).where(threads.c.share.is_not(None))
    found = await connection.scalars(shared.where(threads.c.deleted.is_not(None) == deleted))
    return set(map(digest_of, found))


async def _secrets(connection: AsyncConnection) -> set[str]:
    return {*await connection.scalars(select(credentials.c.digest)), *await _links(connection, deleted=False)}


async def _key(connection: AsyncConnection) -> bytes | None:
    key: bytes | None = await connection.scalar(select(signing_keys.c.key))
    return key
