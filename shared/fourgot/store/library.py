"""One person's saved pages and files. Nothing in a library expires."""

import asyncio
import hashlib
import secrets
import time
import zlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import json
from sqlalchemy import ColumnElement, Executable, Insert, Row, Update, delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from fourgot.documents import Document
from fourgot.messages.library import Item, State
from fourgot.messages.notices import Notice, notice
from fourgot.search.results import one_line
from fourgot.store.database import Database
from fourgot.store.full_text import Found, index_rows, parts_of
from fourgot.store.tables.library import library_documents, library_items, library_parts
from fourgot.web.urls import identity

MAX_ITEMS = 20_000
MAX_MEGABYTES = 500  # of text
MAX_TITLE_LENGTH = 200

IS_KEPT = library_items.c.removed.is_(None)


class Bookmark(NamedTuple):
    url: str
    title: str
    added: float


class LibraryFull(Exception):
    def __init__(self) -> None:
        self.notice = notice("library-full", items=MAX_ITEMS, megabytes=MAX_MEGABYTES)


class Library:
    def __init__(self, database: Database, person: str) -> None:
        self._database = database
        self._person = person
        self._is_own = library_items.c.person == person

    async def get(self, item: str) -> Item | None:
        return next(iter(await self._items(library_items.c.id == item)), None)

    async def removed(self, item: str) -> Item | None:
        rows = await self._database.rows(
            select(library_items).filter_by(id=item).where(self._is_own, ~IS_KEPT)
        )
        return _item(rows[0]) if rows else None

    async def is_empty(self) -> bool:
        return not await self._database.rows(select(library_items.c.id).where(self._is_own).limit(1))

    async def saved_from(self, url: str) -> Item | None:
        columns = library_items.c
        return next(iter(await self._items(columns.key == _url_key(url), columns.state == "saved")), None)

    async def listed(self, state: State, limit: int | None = None, offset: int = 0) -> list[Item]:
        """Newest first."""
        return await self._items(library_items.c.state == state, limit=limit, offset=offset)

    async def counts(self) -> dict[State, int]:
        counted = (
            select(library_items.c.state, func.count().label("items"))
            .where(self._is_own, IS_KEPT)
            .group_by("state")
        )
        return {row.state: row.items for row in await self._database.rows(counted)}

    async def with_texts(self, found: Sequence[Found]) -> list[tuple[Item, str]]:
        """Each item, and the text of its part that matched."""
        texts = select(library_parts.c.item, library_parts.c.text)
        rows = await self._database.rows(texts.where(library_parts.c.id.in_(each.part for each in found)))
        by_id = {
            item.id: item for item in await self._items(library_items.c.id.in_(row.item for row in rows))
        }
        text_of = {row.item: row.text for row in rows}
        return [(by_id[each.item], text_of[each.item]) for each in found if each.item in by_id]

    async def document(self, item: str) -> Document | None:
        stored = select(library_documents.c.document).filter_by(item=item, person=self._person)
        rows = await self._database.rows(stored)
        return await asyncio.to_thread(_unpack, rows[0].document) if rows else None

    async def save(self, url: str, title: str, document: Document, *, bookmark: str = "") -> Item | None:
        """Or LibraryFull. What is there already keeps its text, since its page may have gone since.

        With `bookmark`, the id of a waiting one: None if that has been removed meanwhile.
        """
        texts = await asyncio.to_thread(parts_of, document)
        packed, language = await asyncio.to_thread(_pack, document), document.language or "en"
        key = _url_key(url) if url else _digest("".join(texts))
        title, size = one_line(title, MAX_TITLE_LENGTH), sum(len(text.encode()) for text in texts)
        parts = await asyncio.to_thread(index_rows, self._person, title, language, texts)
        async with self._database.transaction() as connection:
            if bookmark:
                claim: Update | Insert = (
                    update(library_items).filter_by(id=bookmark).where(IS_KEPT).values(key=key)
                )
            else:
                new = self._new_row(key, Bookmark(url, title, time.time()))
                claim = (
                    self._database.upsert(library_items)
                    .values(new)
                    .on_conflict_do_update(index_elements=["person", "key"], set_={"removed": None})
                )
            row = (await connection.execute(claim.returning(library_items))).one_or_none()
            if row and row.state != "saved":
                saved = update(library_items).filter_by(id=row.id).returning(library_items)
                row = (
                    await connection.execute(
                        saved.values(state="saved", failure=None, size=size, title=title)
                    )
                ).one()
                own = {"item": row.id, "person": self._person}
                await connection.execute(insert(library_documents).values(**own, document=packed))
                await connection.execute(insert(library_parts).values(**own, language=language), parts)
            await self._require_room(connection)
        return _item(row) if row else None

    async def add_bookmarks(self, bookmarks: Iterable[Bookmark]) -> None:
        """All of them, as waiting, or none and LibraryFull. One that is there already stays as it is."""
        rows = {key: self._new_row(key, each) for each in bookmarks if (key := _url_key(each.url))}
        new = self._database.upsert(library_items).on_conflict_do_update(
            index_elements=["person", "key"], set_={"removed": None}
        )
        async with self._database.transaction() as connection:
            await connection.execute(new, list(rows.values()))
            await self._require_room(connection)

    async def fail(self, item: str, why: Notice) -> None:
        is_it = (library_items.c.id == item) & (library_items.c.state == "waiting")
        await self._update(is_it, state="failed", failure=json.encode(why).decode())

    async def retry_failed(self) -> None:
        await self._update(library_items.c.state == "failed", state="waiting", failure=None)

    async def rename(self, item: Item, title: str) -> None:
        title, part = one_line(title, MAX_TITLE_LENGTH), library_parts.c
        old = select(part.language, part.text).filter_by(item=item.id, person=self._person).order_by(part.id)
        changes: list[Executable] = [update(library_items).filter_by(id=item.id).values(title=title)]
        if rows := await self._database.rows(old):  # the title is among their terms
            own = {"item": item.id, "person": self._person, "language": rows[0].language}
            texts = [row.text for row in rows]
            parts = await asyncio.to_thread(index_rows, self._person, title, rows[0].language, texts)
            changes.append(delete(library_parts).filter_by(item=item.id))
            changes += [insert(library_parts).values(own | each) for each in parts]
        await self._database.execute(*changes)

    async def remove(self, item: str) -> bool:
        """Hide it. Upkeep erases it once that can no longer be undone."""
        return await self._update((library_items.c.id == item) & IS_KEPT, removed=time.time())

    async def restore(self, item: str) -> bool:
        return await self._update(library_items.c.id == item, removed=None)

    def _new_row(self, key: str, bookmark: Bookmark) -> dict[str, Any]:
        named = bookmark._replace(title=one_line(bookmark.title or bookmark.url, MAX_TITLE_LENGTH))._asdict()
        return {
            "id": secrets.token_hex(12),
            "person": self._person,
            "key": key,
            "state": "waiting",
            "size": 0,
            **named,
        }

    async def _require_room(self, connection: AsyncConnection) -> None:
        used = select(func.count(), func.sum(library_items.c.size)).where(self._is_own, IS_KEPT)
        items, size = (await connection.execute(used)).one()
        if items > MAX_ITEMS or (size or 0) > MAX_MEGABYTES * 1024 * 1024:
            raise LibraryFull

    async def _items(
        self, *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0
    ) -> list[Item]:
        found = select(library_items).where(self._is_own, IS_KEPT, *conditions)
        newest = found.order_by(library_items.c.added.desc(), library_items.c.id).limit(limit).offset(offset)
        return [_item(row) for row in await self._database.rows(newest)]

    async def _update(self, condition: ColumnElement[bool], **values: object) -> bool:
        changed = update(library_items).where(self._is_own, condition).values(values)
        return bool(await self._database.rows(changed.returning(library_items.c.id)))


async def people_with_waiting_bookmarks(database: Database) -> list[str]:
    waiting = select(library_items.c.person).filter_by(state="waiting").where(IS_KEPT).distinct()
    return [row.person for row in await database.rows(waiting)]


def erase_items(ids: Collection[str]) -> list[Executable]:
    return [
        delete(library_parts).where(library_parts.c.item.in_(ids)),
        delete(library_documents).where(library_documents.c.item.in_(ids)),
        delete(library_items).where(library_items.c.id.in_(ids)),
    ]


def _item(row: Row[*tuple[Any, ...]]) -> Item:
    failure = json.decode(row.failure, type=Notice) if row.failure else None
    return Item(row.id, row.url, row.title, row.state, row.added, failure)


def _pack(document: Document) -> bytes:
    return zlib.compress(json.encode(document))


def _unpack(packed: bytes) -> Document:
    return json.decode(zlib.decompress(packed), type=Document)


def _url_key(url: str) -> str:
    return _digest(identity(url))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
