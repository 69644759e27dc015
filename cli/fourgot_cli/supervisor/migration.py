"""Migrates the database in a process that then ends, or one of the services would keep Alembic in memory."""

import asyncio
from contextlib import suppress

from fourgot.config.load import data_folder, database_url, load_config
from fourgot.errors import OperatorError
from fourgot.store import Database


async def migrate() -> None:
    with suppress(OperatorError):  # the services that need the database will say what is wrong
        async with Database(database_url(load_config(data := data_folder()), data)):
            pass


if __name__ == "__main__":
    asyncio.run(migrate())
