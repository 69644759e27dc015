"""The connection, and bringing the schema up to date."""

import asyncio
import errno
import sqlite3
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    NullPool,
    Row,
    Table,
    cast,
    event,
    func,
    inspect,
    literal_column,
    make_url,
    text,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, OperationalError, SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from fourgot.errors import OperatorError
from fourgot.store.tables import REVISION

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+asyncpg", "postgres": "postgresql+asyncpg"}
TIMEOUT_SECONDS = 5
QUEUE_SECONDS = 30  # that a write waits for those before it
OPENING_TRIES = 20
PROBE_BYTES = 256 * 1024
KEPT_LOG_BYTES = 4 * 1024 * 1024

DISK_FULL = "the disk is full"
LOCKED = "another program has locked the database"
SQLITE_CAUSES = {
    "SQLITE_FULL": DISK_FULL,
    "SQLITE_IOERR_SHMSIZE": DISK_FULL,
    "SQLITE_IOERR_SHMOPEN": DISK_FULL,
    "SQLITE_IOERR_WRITE": "the disk is full, or failing",
    "SQLITE_READONLY": "the disk is full, or read-only",
    "SQLITE_BUSY": LOCKED,
    "SQLITE_BUSY_RECOVERY": LOCKED,
}


class StoreError(Exception):
    """The database could not be reached, or refused. The text names the cause."""


class Database:
    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
            parsed = parsed.set(drivername=DRIVERS[parsed.get_backend_name()])
        except (ArgumentError, KeyError, ValueError):
            raise OperatorError("the database URL must start with postgresql:// or sqlite:///") from None
        self.file = Path(parsed.database or "") if parsed.get_backend_name() == "sqlite" else None
        self.place = str(self.file or f"{parsed.host}/{parsed.database or ''}")
        options: dict[str, object] = {"timeout": TIMEOUT_SECONDS}
        if not self.file:
            # asyncpg understands libpq's URL options, such as sslmode, only in a URL of its own.
            dsn = parsed.set(drivername="postgresql").render_as_string(hide_password=False)
            options |= {"dsn": dsn, "command_timeout": TIMEOUT_SECONDS}
        self._engine = create_async_engine(
            parsed.set(query={}),
            connect_args=options,
            hide_parameters=True,
            pool_pre_ping=not self.file,
            pool_timeout=TIMEOUT_SECONDS,
        )
        if self.file:
            event.listen(self._engine.sync_engine, "connect", _prepare_sqlite)
        self._writer = asyncio.Lock()
        self.first_revision = REVISION  # what it had when it was opened

    async def __aenter__(self) -> Self:
        try:
            if self.file and not self.file.exists():
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.file.touch(mode=0o600)
            await self._bring_up_to_date()
        except OperatorError:
            await self._engine.dispose()
            raise
        except (StoreError, OSError) as error:
            await self._engine.dispose()
            fix = "check its permissions, and FOURGOT_DATABASE_URL or `database-url`"
            if DISK_FULL in str(error) or getattr(error, "errno", None) == errno.ENOSPC:
                fix = "make room on the disk"
            raise OperatorError(f"cannot open the database {self.place} ({error}); {fix}") from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._engine.dispose()

    async def rows(self, statement: Executable) -> list[Row[*tuple[Any, ...]]]:
        async with self.reading() if statement.is_select else self.transaction() as connection:
            return list(await connection.execute(statement))

    async def execute(self, *statements: Executable) -> None:
        """All of them, or none."""
        async with self.transaction() as connection:
            for statement in statements:
                await connection.execute(statement)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        """For writing."""
        async with self.as_writer() if self.file else nullcontext(), self.reading() as connection:
            yield connection

    @asynccontextmanager
    async def as_writer(self) -> AsyncIterator[None]:
        """SQLite takes one writer and keeps no queue, so ours wait their turn here."""
        try:
            async with asyncio.timeout(QUEUE_SECONDS):
                await self._writer.acquire()
        except TimeoutError:
            raise StoreError(LOCKED) from None
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(_cause(error)) from error
        finally:
            self._writer.release()

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[AsyncConnection]:
        """A connection that waits for no writer."""
        try:
            connection = await self._connect()
            try:
                async with connection.begin():
                    yield connection
            finally:
                await asyncio.shield(connection.close())
        except Exception as error:
            # While it connects, asyncpg's own errors come through SQLAlchemy unwrapped.
            if isinstance(error, SQLAlchemyError | OSError) or type(error).__module__.startswith("asyncpg"):
                raise StoreError(_cause(error)) from error
            raise

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[AsyncConnection]:
        """A transaction whose reads all see the database as it was at the first."""
        async with self.reading() as connection:
            repeatable = "BEGIN" if self.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            await connection.execute(text(repeatable))
            yield connection

    def upsert(self, table: Table) -> "sqlite.Insert | postgresql.Insert":
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.file:
            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql  # 2 MB that an instance on SQLite can do without

        return postgresql.insert(table)

    @staticmethod
    def has_terms(terms: ColumnElement[str], query: str) -> ColumnElement[bool]:
        """For PostgreSQL's full-text indexes, which are over columns of terms with a space between them."""
        from sqlalchemy.dialects.postgresql import TSQUERY

        indexed = func.array_to_tsvector(func.string_to_array(terms, literal_column("' '")))
        return indexed.bool_op("@@")(cast(query, TSQUERY))

    async def check(self) -> None:
        """Raise StoreError unless something could be stored now."""
        if self.file:
            try:
                with tempfile.TemporaryFile(dir=self.file.parent) as probe:
                    probe.write(bytes(PROBE_BYTES))
            except OSError as error:
                raise StoreError(f"the disk is full, or read-only ({error.strerror})") from None
        async with self.transaction() as connection:
            await connection.execute(text("UPDATE alembic_version SET version_num = version_num"))

    async def _connect(self) -> AsyncConnection:
        try:
            return await self._engine.connect()
        except OperationalError as error:
            # Even a reader of a write-ahead log needs room for its index. With no log, the file can be read
            # by itself, so that people can still sign in and search.
            log = Path(f"{self.file}-wal")
            if not self.file or _cause(error) != DISK_FULL or (log.exists() and log.stat().st_size):
                raise
            url = self._engine.url.set(database=self.file.absolute().as_uri())
            read_only = url.set(query={"immutable": "1", "uri": "true"})
            return await create_async_engine(read_only, poolclass=NullPool, hide_parameters=True).connect()

    async def _bring_up_to_date(self) -> None:
        # Services start together, and SQLite does not wait for a lock while it turns its log on.
        for tries_left in reversed(range(OPENING_TRIES)):
            try:
                async with self.transaction() as connection:
                    await connection.run_sync(self._migrate)
                return
            except StoreError as error:
                if str(error) != LOCKED or not tries_left:
                    raise
                await asyncio.sleep(0.1)

    def _migrate(self, connection: Connection) -> None:
        if self._is_current(connection):
            return
        # One service migrates while the others wait.
        connection.execute(text("BEGIN IMMEDIATE" if self.file else "SELECT pg_advisory_xact_lock(4607)"))
        if self._is_current(connection):
            return

        from alembic import command, config  # slow to import, and needed once a release

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "fourgot.store:migrations")
        command.upgrade(settings, "head")

    def _is_current(self, connection: Connection) -> bool:
        if not inspect(connection).has_table("alembic_version"):
            return False
        found: str = connection.execute(text("SELECT version_num FROM alembic_version")).scalar_one()
        if found > REVISION:
            raise OperatorError(f"a newer 4got has upgraded {self.place}; run that, or restore a backup")
        self.first_revision = found
        return found == REVISION


def _prepare_sqlite(connection: Any, _: object) -> None:
    cursor = connection.cursor()
    cursor.execute("PRAGMA page_count")
    if cursor.fetchone() == (0,):  # it can be set only while the file is empty
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    connection.execute("PRAGMA journal_mode = WAL")  # so that readers, such as a backup, block no writer
    connection.execute(f"PRAGMA journal_size_limit = {KEPT_LOG_BYTES}")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("SELECT count(*) FROM sqlite_master")  # opens the log now, not in the first query


def _cause(error: Exception) -> str:
    original = getattr(error, "orig", error)
    known = SQLITE_CAUSES.get(getattr(original, "sqlite_errorname", ""))
    return known or str(original) or type(error).__name__
