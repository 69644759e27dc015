"""Running hooks with no server, and saying what they changed."""

import asyncio
import difflib
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from fourgot.config import Config
from fourgot.config.decode import suggest
from fourgot.config.plugins import PluginSettings
from fourgot.errors import OperatorError
from fourgot.files import read_text
from fourgot.messages.plugins import Caller, Hook, OnAnswer, OnEngine, OnRank, OnRender, OnSearch, OnTool
from fourgot.messages.search import Hit, Params, Result
from fourgot.search.results import tidy
from fourgot_plugins.definition.files import LANGUAGES
from fourgot_plugins.hooks.chain import Chain
from fourgot_plugins.hooks.loading import load_chain

MAX_RESULTS_BYTES = 2 * 1024 * 1024
MAX_RESULTS = 500
FAILED = "failed:"
AUTHOR = Caller(tier="admin")


class Sample(NamedTuple):
    engine: str
    result: Result


SAMPLES = tuple(
    Sample(engine, Result(url, title, snippet))
    for engine, url, title, snippet in (
        (
            "duckduckgo",
            "https://www.lua.org/manual/5.4/",
            "Lua 5.4 manual",
            "The language and its libraries.",
        ),
        ("duckduckgo", "https://ad.doubleclick.net/click?id=7", "Learn Lua in a day", "Half price today."),
        (
            "bing",
            "https://blog.example.com/lua?utm_source=feed&page=2",
            "Lua à la carte",
            "Tables & closures.",
        ),
        ("bing", "https://www.reddit.com/r/lua/", "r/lua", ""),
        ("brave", "https://github.com/lua/lua", "lua/lua", "A mirror of Lua's source."),
    )
)


@dataclass(frozen=True)
class Trial:
    query: str = "lua programming"
    category: str = "general"
    samples: tuple[Sample, ...] = SAMPLES
    tool_calls: tuple[tuple[str, dict[str, Any]], ...] = ()  # with none, the tools are only listed

    async def run(self, chain: Chain, seconds: float) -> list[str]:
        """A report on each hook of the chain's one plugin that does not fail. Raises TimeoutError."""
        (plugin,) = chain.plugins.values()
        report: list[str] = []
        attempts: dict[Hook, Callable[[Chain, float], Awaitable[list[str]]]] = {
            "on_search": self._search,
            "on_answer": partial(self._answer, plugin.id),
            "on_engine": partial(self._engine, plugin.id),
            "on_result": self._results,
            "on_rank": self._rank,
            "on_render": self._render,
            "on_tool": partial(self._tools, plugin.id),
        }
        for hook, attempt in attempts.items():
            lines = await attempt(chain, time.time() + seconds) if hook in plugin.hooks else []
            if hook in plugin.hooks:  # a plugin that has just failed has none
                report += [hook, *(f"  {line}" for line in lines or ["unchanged"])]
        return report

    async def _answer(self, plugin: str, chain: Chain, until: float) -> list[str]:
        answers = await chain.on_answer(OnAnswer(plugin, self.query, AUTHOR), until)
        parts = [
            part
            for each in answers
            for part in (each.title, each.text, *map(": ".join, each.facts), each.note, each.url)
        ]
        return [f"+ {part}" for part in parts if part] or ["no answer"]

    async def _engine(self, plugin: str, chain: Chain, until: float) -> list[str]:
        reply = await chain.on_engine(OnEngine(plugin, self.query, Params(), AUTHOR), until)
        problem = chain.plugins[plugin].engine_problem
        lines = [f"{FAILED if reply.error else 'warning:'} {problem}"] if problem else []
        for each in reply.results:
            lines += [f"+ {each.title}", *(f"  {text}" for text in (each.url, each.snippet) if text)]
        return lines or ["no results"]

    async def _rank(self, chain: Chain, until: float) -> list[str]:
        hits = [Hit(result, "general", [engine], [1], 1) for engine, result in self.samples]
        order = await chain.on_rank(OnRank(hits, self.query), until)
        lines = [f"{new}. {hits[old].result.url} (was {old + 1})" for new, old in enumerate(order, 1)]
        return [] if order == sorted(order) else lines

    async def _tools(self, plugin: str, chain: Chain, until: float) -> list[str]:
        if not self.tool_calls:
            tools = [f"{tool.name}: {tool.description}" for tool in chain.tools()]
            return [*tools, """to call one, add --tool 'NAME {"argument": "value"}'"""]
        lines = []
        for name, arguments in self.tool_calls:
            if name not in (names := [tool.name for tool in chain.tools()]) and names:
                raise OperatorError(f'there is no tool "{name}"; {suggest(name, names)}')
            reply = await chain.on_tool(OnTool(plugin, name, arguments, AUTHOR), until)
            text = [f"+ {line}" for line in reply.text.splitlines()]
            lines += [name, *([f"{FAILED} {reply.error}"] if reply.error else text)]
        return lines

    async def _search(self, chain: Chain, until: float) -> list[str]:
        query = await chain.on_search(OnSearch(self.query, self.category, Params()), until)
        return [] if query == self.query else [f"- {self.query}", f"+ {query}"]

    async def _results(self, chain: Chain, until: float) -> list[str]:
        async def fate(engine: str, result: Result) -> Iterator[str]:
            changed = await chain.on_result({engine: [result]}, until)  # alone, so that its fate is plain
            return _fate(result, changed.get(engine, [result]))

        return [line for lines in await asyncio.gather(*starmap(fate, self.samples)) for line in lines]

    async def _render(self, chain: Chain, until: float) -> list[str]:
        page = self._page()
        changed = await chain.on_render(OnRender(page, self.query, self.category), until)
        difference = list(difflib.unified_diff(page.splitlines(), changed.splitlines(), n=0))[2:]
        return [f"{line[0]} {line[1:]}" for line in difference if line[0] != "@"]

    def _page(self) -> str:
        items = [
            f'<li><a href="{escape(result.url)}">{escape(result.title)}</a></li>'
            for _, result in self.samples
        ]
        head = ["<head>", f"<title>{escape(self.query)}</title>", "</head>"]
        body = ["<body>", "<main>", "<ol>", *items, "</ol>", "</main>", "</body>"]
        return "\n".join(["<!doctype html>", "<html>", *head, *body, "</html>"])


async def try_plugin(file: Path, config: Config, trial: Trial) -> tuple[list[str], str]:
    """A report on what the hooks did, and what went wrong if anything did. It runs even if it is off."""
    id, wait = file.stem, config.plugins.wait_seconds
    settings = replace(config.plugin.get(id, PluginSettings()), enabled=True)
    async with load_chain({id: file}, replace(config, plugin={id: settings})) as chain:
        try:
            report = await trial.run(chain, wait)
        except TimeoutError:
            return [], f"{file.name}: took more than the {wait:g} s that a search waits"
        plugin = chain.plugins[id]
        info = plugin.describe()
    failure = next((line.strip() for line in report if line.strip().startswith(FAILED)), "")
    report = [*(f"warning: {warning}" for warning in plugin.warnings), *report]
    if info.error or not info.hooks:
        return report, info.error or f"{file.name}: has no hook to try"
    calls = f"{info.calls} call{'s' * (info.calls != 1)}"
    report.append(f"{calls}, {info.seconds * 1000:.1f} ms in {LANGUAGES[file.suffix.lower()].name}")
    return report, failure and f"{file.name}: {failure}"


def _fate(before: Result, kept: list[Result]) -> Iterator[str]:
    yield f"{'dropped' if not kept else 'kept' if kept == [before] else 'changed':8} {before.url}"
    for after in kept:
        for field in Result.__struct_fields__:
            if getattr(before, field) != getattr(after, field):
                yield f"  - {field}: {getattr(before, field)}"
                yield f"  + {field}: {getattr(after, field)}"


def read_tool_call(text: str) -> tuple[str, dict[str, Any]]:
    """A tool's name, and then its arguments as JSON."""
    name, brace, rest = text.partition("{")
    try:
        return name.strip(), msgspec.json.decode(brace + rest or "{}", type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise OperatorError(f"the arguments of {name.strip()} are not a JSON object: {error}") from None


def read_samples(file: Path) -> tuple[Sample, ...]:
    """A JSON list of results, or a whole answer of `/search?format=json`."""
    try:
        given = msgspec.json.decode(read_text(file, MAX_RESULTS_BYTES))
        items = msgspec.convert(
            given.get("results") if isinstance(given, dict) else given, list[dict[str, Any]]
        )
    except (ValueError, RecursionError) as error:
        raise OperatorError(f"{file}: is not a JSON list of results ({error})") from None
    if len(items) > MAX_RESULTS:
        raise OperatorError(f"{file}: holds more than {MAX_RESULTS} results")
    return tuple(_sample(item, f"{file}: result {number}") for number, item in enumerate(items, 1))


def _sample(item: dict[str, Any], place: str) -> Sample:
    fields = {name: value for name, value in ({"snippet": item.get("content")} | item).items() if value}
    try:
        return Sample(str(item.get("engine", "sample")), tidy(msgspec.convert(fields, Result)))
    except ValueError as error:
        raise OperatorError(f"{place}: {error}") from None
