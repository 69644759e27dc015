"""The connection, and bringing the schema up to date."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, Table, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from fourgot.errors import OperatorError
from fourgot.store.tables import REVISION

DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+asyncpg", "postgres": "postgresql+asyncpg"}
TIMEOUT_SECONDS = 5


class StoreError(Exception):
    """The database could not be reached, or refused."""


class Database:
    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
            parsed = parsed.set(drivername=DRIVERS[parsed.get_backend_name()])
        except (ArgumentError, KeyError, ValueError):
            raise OperatorError("the database URL must start with postgresql:// or sqlite:///") from None
        self._is_sqlite = parsed.get_backend_name() == "sqlite"
        options: dict[str, object] = {"timeout": TIMEOUT_SECONDS}
        if not self._is_sqlite:
            # asyncpg understands libpq's URL options, such as sslmode, only in a URL of its own.
            dsn = parsed.set(drivername="postgresql").render_as_string(hide_password=False)
            options |= {"dsn": dsn, "command_timeout": TIMEOUT_SECONDS}
        self._name = parsed.database or ""
        self.place = self._name if self._is_sqlite else f"{parsed.host}/{self._name}"
        self._engine = create_async_engine(
            parsed.set(query={}),
            connect_args=options,
            hide_parameters=True,
            pool_pre_ping=not self._is_sqlite,
        )

    async def __aenter__(self) -> Self:
        try:
            if self._is_sqlite:
                Path(self._name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                Path(self._name).touch(mode=0o600)
            async with self.transaction() as connection:
                await connection.run_sync(self._migrate)
        except OperatorError:
            await self._engine.dispose()
            raise
        except (StoreError, OSError) as error:
            await self._engine.dispose()
            fix = "check its permissions, and FOURGOT_DATABASE_URL or `database-url`"
            raise OperatorError(f"cannot open the database {self.place} ({error}); {fix}") from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._engine.dispose()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        try:
            async with self._engine.begin() as connection:
                yield connection
        except Exception as error:
            # While it connects, asyncpg's own errors come through SQLAlchemy unwrapped.
            if isinstance(error, SQLAlchemyError | OSError) or type(error).__module__.startswith("asyncpg"):
                raise StoreError(str(getattr(error, "orig", error)) or type(error).__name__) from error
            raise

    def upsert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self._is_sqlite else postgresql.insert(table)

    def _migrate(self, connection: Connection) -> None:
        # Services start together; the lock lets one of them migrate while the others wait.
        connection.execute(
            text("BEGIN IMMEDIATE" if self._is_sqlite else "SELECT pg_advisory_xact_lock(4607)")
        )
        if inspect(connection).has_table("alembic_version"):
            found = connection.scalar(text("SELECT version_num FROM alembic_version"))
            if found == REVISION:
                return
            if found > REVISION:
                raise OperatorError(f"a newer 4got has upgraded {self.place}; run that, or restore a backup")

        from alembic import command, config  # slow to import, and needed once a release

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "fourgot.store:migrations")
        command.upgrade(settings, "head")
