"""The default local models, with their scores kept on disk, since fitting asks for each many times."""

import json
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, closing
from hashlib import sha256
from pathlib import Path
from typing import Any

from fourgot.config import Config
from fourgot_research.inference.cache import configured_model
from fourgot_research.inference.prepare import prepare
from fourgot_research.inference.service import LocalModels


@asynccontextmanager
async def default_models() -> AsyncIterator[LocalModels]:
    for role in ("ranker", "multilingual-ranker", "reader"):
        prepare(configured_model(role, Config(), Path()))
    async with LocalModels(Config, Path()) as models:
        yield models


@asynccontextmanager
async def remembering_models() -> AsyncIterator["RememberedModels"]:
    path = configured_model("ranker", Config(), Path()).folder.parents[1] / "benchmark-scores.db"
    async with default_models() as models:
        with closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, value TEXT)")
            yield RememberedModels(models, database)


class RememberedModels:
    def __init__(self, models: LocalModels, database: sqlite3.Connection) -> None:
        self._models = models
        self._database = database
        self._folders = {
            role: configured_model(role, Config(), Path()).folder.name
            for role in ("ranker", "multilingual-ranker", "reader")
        }

    async def rank(
        self, question: str, passages: Sequence[str], *, seconds: float, language: str
    ) -> list[Any]:
        model = self._folders["ranker" if language == "en" else "multilingual-ranker"]
        return await self._recall(
            model,
            question,
            passages,
            lambda new: self._models.rank(question, new, seconds, language=language),
        )

    async def read(
        self, question: str, passages: Sequence[str], *, seconds: float, language: str
    ) -> list[Any] | None:
        if language != "en":
            return None
        return await self._recall(
            self._folders["reader"],
            question,
            passages,
            lambda new: self._models.read(question, new, seconds, language=language),
        )

    async def _recall(
        self, model: str, question: str, passages: Sequence[str], score: Callable[[list[str]], Awaitable[Any]]
    ) -> list[Any]:
        keys = {each: sha256(json.dumps([model, question, each]).encode()).digest() for each in passages}

        def saved(passage: str) -> Any:
            row = self._database.execute("SELECT value FROM scores WHERE key = ?", [keys[passage]]).fetchone()
            return row and json.loads(row[0])

        if new := [each for each in keys if saved(each) is None]:
            values = [
                (keys[each], json.dumps(value)) for each, value in zip(new, await score(new), strict=True)
            ]
            self._database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", values)
        return [saved(each) for each in passages]
