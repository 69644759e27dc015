"""The index of the words in each thread, so that searching the history does not read all of it.

Words are folded and split first, and the database only looks up their beginnings: by FTS5 in SQLite, where
triggers keep `full_text_threads` up with `threads`, and by a GIN index in PostgreSQL.
"""

import zlib
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Select, column, false, select, table, update
from sqlalchemy.ext.asyncio import AsyncConnection

from fourgot.store.database import Database
from fourgot.store.tables.runs import ai_research
from fourgot.store.tables.threads import threads
from fourgot.text.words import indexed_words, search_words

MAX_QUERY_WORDS = 20
MAX_CHARACTERS = 200_000  # of a thread's different words; PostgreSQL takes a megabyte


def index_columns(thread: str, updated: float, texts: Iterable[str]) -> dict[str, Any]:
    """FTS5 knows a row by a number, and gives rows in that order. So the number begins with the time."""
    serial = int(updated * 1000) << 20 | zlib.crc32(thread.encode()) % 2**20
    words = dict.fromkeys(indexed_words("\n".join(texts)))
    return {"serial": serial, "words": " ".join(words)[:MAX_CHARACTERS].rstrip()}


async def index_thread(connection: AsyncConnection, thread: str) -> None:
    """Call it when a thread's name, questions or answers have changed."""
    found = await connection.execute(select(threads.c.title, threads.c.updated).filter_by(id=thread))
    for title, updated in found.all():
        texts = await connection.scalars(select(ai_research.c.searchable).filter_by(thread=thread))
        columns = index_columns(thread, updated, [title or "", *texts])
        await connection.execute(update(threads).filter_by(id=thread).values(columns))


def threads_with(database: Database, owners: Collection[str], query: str) -> Select[Any]:
    """The ids of the owners' threads in which each word of `query` begins a word, latest first."""
    words = list(dict.fromkeys(search_words(query)))[:MAX_QUERY_WORDS]
    found = select(threads.c.id).where(threads.c.owner.in_(owners))
    if not words:
        return found.where(false())
    if database.file:
        index = table("full_text_threads", column("rowid"), column("full_text_threads"))
        of_owners = " OR ".join(f'"{owner}"' for owner in owners)
        wanted = " AND ".join([f"owner: ({of_owners})", *(f'words: "{word}"*' for word in words)])
        found = found.join_from(index, threads, threads.c.serial == index.c.rowid)
        return found.where(index.c.full_text_threads.op("MATCH")(wanted)).order_by(index.c.rowid.desc())
    holds = database.has_terms(threads.c.words, " & ".join(f"'{word}':*" for word in words))
    return found.where(holds).order_by(-threads.c.serial)  # an order with no index, so that it uses this one
