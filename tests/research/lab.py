"""The agent and its fellow services as real processes, with a small web and a scripted model around them."""

import asyncio
import json
import secrets
import sqlite3
from contextlib import closing
from dataclasses import dataclass

from aiohttp import web as server

from fourgot import keys
from fourgot.bus import Bus
from fourgot.messages.research import LAST_EVENTS, RESEARCH, ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot.research.runlog import RunLog
from fourgot.store import Database
from fourgot.store.runs import Run, Runs
from fourgot.store.uploads import Uploads
from fourgot_gateway.notices import word
from fourgot_gateway.research.wording import worded_event
from tests.harness import Cluster, eventually_async
from tests.harness.model import Model

QUESTION = "How long is the Varda bridge?"
FACT = "The Varda bridge is 412 metres long."
ANSWER = "The Varda bridge is 412 metres long [1]."
PAGES = {
    "bridge": f"{FACT} It opened to traffic in 1987.",
    "river": "The Oste river floods each spring. Its delta shelters herons.",
}


@dataclass
class Finished:
    events: list
    record: Run | None

    def all(self, name):
        return [event.data for event in self.events if event.name == name]

    @property
    def done(self):
        assert self.events[-1].name == "done", self.events[-1]
        return self.events[-1].data

    @property
    def error(self):
        assert self.events[-1].name == "error", self.events[-1]
        return self.events[-1].data

    @property
    def answer(self):
        return json.loads(self.all("answer")[0])

    @property
    def cause(self):
        return " ".join(map(word, self.record.details.causes))

    @property
    def shown(self):
        return "\n".join(event.data for event in self.events)


class Lab(Cluster):
    def __init__(self, web, settings="", services=(), *, with_model=True, **options):
        self.web = web
        self.model = Model(web, models=("scripted", "another"))
        config = f"""
            search {{ cache-seconds 0; timeout-seconds 20; }}
            fetch {{ allow "{web.address}"; }}
            engine "lab" {{
                type "json"
                url "{web.handle("/engine", self._search)}?q={{query}}"
                results "results"; link "url"; title "title"; snippet "title"
                min-interval-seconds 0
            }}
            ai-research {{
                {self.model.settings if with_model else ""}
                {settings}
            }}"""
        super().__init__(["research-agent", "search-worker", *services], config, **options)

    def reset(self):
        """Two readable results, and nothing learned or spent."""
        self.web.requests.clear()
        self.model.script()
        self.results = [self.page(name, text) for name, text in PAGES.items()]
        for pattern in (keys.model_quirks("*"), keys.unsaved_tokens("*")):
            for key in self.redis.client.scan_iter(pattern):
                self.redis.client.delete(key)
        self.sql("DELETE FROM token_usage")
        return self

    def page(self, name, text, **options):
        return self.web.serve(f"/{name}", text, "text/plain", **options)

    def sql(self, statement):
        with closing(sqlite3.connect(self.data / "state/4got.db", timeout=30)) as database, database:
            return database.execute(statement).fetchall()

    async def begin(self, question=QUESTION, parent=None, search=None, files=None, **fields):
        """Start a run as the gateway does."""
        run, files = secrets.token_hex(16), files or {}
        for position, (name, content) in enumerate(files.items()):
            async with self.database() as database:
                await Uploads(database).add(run, position, (name, content), "owner", 2**30)
        async with Bus(self.redis.url) as bus:
            request = ResearchRequest(
                run,
                "owner",
                question,
                search or SearchRequest(question),
                parent,
                uploads=tuple(files),
                **fields,
            )
            assert await RunLog(bus, run).start(request, 100, run)
            await bus.send(RESEARCH, request, timeout=30)
        return run

    async def events(self, run, until=LAST_EVENTS):
        async with Bus(self.redis.url) as bus:

            async def reached():
                events = list(map(worded_event, await RunLog(bus, run).read()))
                return any(event.name in until for event in events) and events

            return await eventually_async(reached, 90)

    def database(self):
        return Database(f"sqlite:///{self.data}/state/4got.db")

    async def record(self, run):
        async with self.database() as database:
            return await Runs(database).get(run)

    async def finish(self, run):
        return Finished(await self.events(run), await self.record(run))

    async def research(self, *replies, **request):
        if replies:
            self.model.script(*replies)
        return await self.finish(await self.begin(**request))

    async def _search(self, request):
        found = [
            {"url": url, "title": f"{request.query['q'][:40]} {n}"} for n, url in enumerate(self.results, 1)
        ]
        return server.json_response({"results": found})


def rendezvous(web, *names, text=""):
    """URLs that answer only once all of them have been asked for."""
    everyone = asyncio.Barrier(len(names))

    async def handler(request):
        await everyone.wait()
        return server.Response(text=f"This is the page at {request.path}, about the Varda bridge.{text}")

    return [web.handle(f"/{name}", handler) for name in names]


def offered(request):
    return {tool["function"]["name"] for tool in request.get("tools", [])}
