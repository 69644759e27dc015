"""The files that come with a question, and the room that each person's take."""

import time

from sqlalchemy import Executable, delete, exists, func, insert, select, update

from fourgot.store.database import Database
from fourgot.store.tables.runs import ai_research, sources, uploads
from fourgot.store.tables.threads import threads

File = tuple[str, bytes]  # its name and its content


class Uploads:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, run: str, position: int, file: File, account: str, max_bytes: int) -> bool:
        """False if the account would then hold more than `max_bytes`. Deleted threads do not count."""
        name, content = file
        is_deleted = exists().where(
            ai_research.c.id == uploads.c.run,
            threads.c.id == ai_research.c.thread,
            threads.c.deleted.is_not(None),
        )
        held = select(func.sum(uploads.c.size)).where(uploads.c.account == account, ~is_deleted)
        row = {
            "name": name,
            "content": content,
            "created": time.time(),
            "account": account,
            "size": len(content),
        }
        async with self._database.transaction() as connection:
            if (await connection.scalar(held) or 0) + len(content) > max_bytes:
                return False
            await connection.execute(insert(uploads).values(run=run, position=position, **row))
        return True

    async def files(self, run: str) -> list[File]:
        """None are left once the run has an answer."""
        found = select(uploads.c.name, uploads.c.content).filter_by(run=run).order_by(uploads.c.position)
        return [(row.name, row.content) for row in await self._database.rows(found) if row.content]

    async def drop(self, run: str) -> None:
        await self._database.execute(delete(uploads).filter_by(run=run))


def keep_only_the_text(run: str) -> Executable:
    """The files are sources now. Their rows stay, to count the room that those take."""
    as_source = (sources.c.run == run, sources.c.kind == "upload", sources.c.title == uploads.c.name)
    size = select(func.max(func.length(sources.c.document))).where(*as_source).scalar_subquery()
    return update(uploads).filter_by(run=run).values(content=b"", size=func.coalesce(size, 0))
