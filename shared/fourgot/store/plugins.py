"""The values that plugins keep."""

from msgspec.structs import replace
from sqlalchemy import delete, func, select

from fourgot.messages.plugins import STORE_QUOTA_BYTES, StoreEntry
from fourgot.store.database import Database
from fourgot.store.tables.plugins import plugin_store

ROW_BYTES = 100  # counted for each key, which bounds their number too


class PluginStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, entry: StoreEntry) -> StoreEntry:
        """A person who has no value of their own gets the shared one."""
        own_first = (
            select(plugin_store.c.value)
            .filter_by(plugin=entry.plugin, key=entry.key)
            .where(plugin_store.c.person.in_([entry.person, ""]))
            .order_by(plugin_store.c.person == "")
        )
        async with self._database.reading() as connection:
            return replace(entry, value=await connection.scalar(own_first.limit(1)))

    async def set(self, entry: StoreEntry) -> bool:
        """False, with nothing changed, if that would pass the quota."""
        if entry.value is None and entry.person and (await self.get(replace(entry, person=""))).value:
            entry = replace(entry, value="null")  # or the shared value would come back
        owner = {"plugin": entry.plugin, "person": entry.person}
        key = owner | {"key": entry.key}
        async with self._database.transaction() as connection:
            if entry.value is None:
                await connection.execute(delete(plugin_store).filter_by(**key))
                return True
            row = {"value": entry.value, "size": ROW_BYTES + len(f"{entry.key}{entry.value}".encode())}
            insert = self._database.upsert(plugin_store).values(key | row)
            await connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_=row))
            used = await connection.scalar(select(func.sum(plugin_store.c.size)).filter_by(**owner))
            if used > STORE_QUOTA_BYTES:
                await connection.rollback()
                return False
        return True
