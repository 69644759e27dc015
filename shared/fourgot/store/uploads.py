"""The files that come with a question."""

from sqlalchemy import select

from fourgot.store.database import Database
from fourgot.store.tables.runs import uploads


class Uploads:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def files(self, run: str) -> list[tuple[str, bytes]]:
        """The name and content of each file that came with a run, until the run has an answer."""
        found = select(uploads.c.name, uploads.c.content).filter_by(run=run).order_by(uploads.c.position)
        return [(row.name, row.content) for row in await self._database.rows(found) if row.content]
