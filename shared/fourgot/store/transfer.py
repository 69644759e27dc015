"""Copying all that one database holds into another, of either kind."""

from sqlalchemy import delete, insert, select

from fourgot.store.database import Database
from fourgot.store.tables import all_tables

ROWS_AT_ONCE = 20  # a row can hold an upload


async def copy_database(source: Database, target: Database) -> None:
    """Replace what `target` holds, wholly or not at all. `source` may be in use."""
    async with source.snapshot() as reader, target.transaction() as writer:
        for table in all_tables():
            await writer.execute(delete(table))
            found = await reader.stream(select(table))
            async for rows in found.mappings().partitions(ROWS_AT_ONCE):
                await writer.execute(insert(table), [dict(row) for row in rows])
