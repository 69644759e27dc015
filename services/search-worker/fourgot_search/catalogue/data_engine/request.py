"""The request of an engine without code: its URL, parameters, headers and body, filled in from a query."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, quote

from yarl import URL

from fourgot.config.decode import suggest
from fourgot.config.engines import EngineSettings
from fourgot.config.values import Secret
from fourgot_search.catalogue.data_engine.templates import Filter, Lookup, Template, Value, first_filled
from fourgot_search.engines import DAYS, NoResults, Query, Request
from fourgot_search.engines._fields import country, since, unix_time, until

DEFAULT_PAGE_SIZE = 10
SERVER = "{base-url}"
STAND_IN_SERVER = "https://server.invalid"  # the HTTP client puts `base-url` in its place
PLACEHOLDER = re.compile(r"\{([\w-]+(?: *\| *[\w-]+)*)\}")  # strict, so that JSON's own braces do not match
JSON_STRING_OR_PLACEHOLDER = re.compile(rf'"(?:\\.|[^"\\])*"|{PLACEHOLDER.pattern}')
UNQUOTED = "\0"  # marks a placeholder that stands outside quotes, while the body is parsed
PUBLIC_HEADERS = ("accept", "accept-encoding", "accept-language", "content-type", "origin", "referer")


@dataclass(frozen=True)
class Unquoted:
    """A placeholder in a JSON body that stands for a number, true or false."""

    template: Template[Query]


class RequestTemplate:
    """Raises ValueError for settings that cannot work."""

    def __init__(self, settings: EngineSettings, filters: dict[str, Filter]) -> None:
        self._settings = settings
        self._filters = filters
        self._placeholders = _placeholders(settings)
        self.values: list[Value[Query]] = []  # all that it uses, which tell what the engine supports

        self.address = str(settings.url).replace(SERVER, STAND_IN_SERVER, 1)
        try:
            URL(PLACEHOLDER.sub("x", self.address))
        except ValueError:
            raise ValueError("`url` is not a valid URL") from None
        try:
            self._skipped = re.compile(settings.skip_query) if settings.skip_query else None
        except re.error:
            raise ValueError("`skip-query` is not a regular expression") from None
        self._url = self._template(self.address, "url")
        self._params = {
            name: [self._template(text, "param") for text in texts] for name, texts in settings.param.items()
        }
        self._headers = {name: self._header(name, value) for name, value in settings.header.items()}
        self._json: Any = None
        self._form: dict[str, Template[Query]] | None = {} if settings.method == "post" else None
        if settings.body:
            self._parse_body(settings.body)
        if not self.uses("query"):
            raise ValueError("`url`, a `param` or `body` needs {query} where the search terms go")

    def uses(self, *placeholders: str) -> list[Value[Query]]:
        return [value for value in self.values if value.place in placeholders]

    def fill(self, query: Query) -> Request:
        if query.page > (self._settings.last_page or query.page):
            raise NoResults
        if self._skipped and self._skipped.fullmatch(query.text):
            raise NoResults
        return Request(
            self._url.fill(query, partial(quote, safe=""), partly=True),
            {name: text for name, choices in self._params.items() if (text := first_filled(choices, query))},
            _fill(self._headers, query),
            form=_fill(self._form, query),
            json=_fill(self._json, query),
            browser=bool(self._settings.browser),
        )

    def _template(self, written: str, setting: str) -> Template[Query]:
        def find(name: str) -> Lookup[Query]:
            if name not in self._placeholders:
                raise ValueError(
                    f"`{setting}` holds the unknown {{{name}}}; {suggest(name, self._placeholders)}"
                )
            return lambda query: [str(self._placeholders[name](query))]

        template = Template(written, lambda text: Value.parse(text, find, self._filters), PLACEHOLDER)
        self.values += template.values
        return template

    def _header(self, name: str, value: Secret) -> Template[Query] | str:
        """Braces in a key are not placeholders, and a key is hidden from logs."""
        if any(
            found.split("|")[0].strip() in self._placeholders for found in PLACEHOLDER.findall(value.text)
        ):
            return self._template(value.text, "header")
        return value.text if value.text and name.lower() in PUBLIC_HEADERS else value.reveal()

    def _parse_body(self, body: str) -> None:
        if self._settings.method == "get":
            raise ValueError('a `body` needs method "POST"')
        if not body.lstrip().startswith(("{", "[")):
            self._form = {name: self._template(text, "body") for name, text in parse_qsl(body, True)}
            return
        marked = JSON_STRING_OR_PLACEHOLDER.sub(
            lambda found: json.dumps(UNQUOTED + found[0]) if found[1] else found[0], body
        )
        try:
            self._json, self._form = self._with_templates(json.loads(marked)), None
        except json.JSONDecodeError as error:
            raise ValueError(f"`body` is not valid JSON: {error.msg.lower()}") from None
        except RecursionError:
            raise ValueError("`body` is nested too deeply") from None

    def _with_templates(self, node: Any) -> Any:
        match node:
            case dict():
                return {key: self._with_templates(value) for key, value in node.items()}
            case list():
                return [self._with_templates(value) for value in node]
            case str() if PLACEHOLDER.search(node):
                template = self._template(node.removeprefix(UNQUOTED), "body")
                # What a visitor typed stays text, wherever it stands.
                unquoted = node.startswith(UNQUOTED) and template.values[0].place != "query"
                return Unquoted(template) if unquoted else template
        return node


def _placeholders(settings: EngineSettings) -> dict[str, Callable[[Query], object]]:
    size, first = settings.page_size or DEFAULT_PAGE_SIZE, settings.count_from
    return {
        "query": lambda query: query.text.encode()[: settings.max_query_bytes].decode(errors="ignore"),
        "page": lambda query: query.page - 1 + (1 if first is None else first),
        "offset": lambda query: (query.page - 1) * size + (first or 0),
        "page-size": lambda _: size,
        "language": lambda query: query.language,
        "country": country,
        "time-range": lambda query: query.time_range or "",
        "days": lambda query: DAYS[query.time_range] if query.time_range else "",
        "since": lambda query: since(query) or "",
        "since-unix": lambda query: unix_time(since(query)) or "",
        "until": lambda query: until(query) or "",
        "until-unix": lambda query: unix_time(until(query), at_end=True) or "",
        "size": lambda query: query.size,
        "shape": lambda query: query.shape,
        "colour": lambda query: query.colour,
        "safesearch": lambda query: query.safesearch,
        "api-key": lambda query: query.api_key,
    }


def _fill(node: Any, query: Query) -> Any:
    """`node` with its templates filled in. One that lacks a value is left out, with what held only it."""
    match node:
        case Template():
            return node.fill(query) or None
        case Unquoted(template):
            text = template.fill(query)
            with suppress(ValueError):
                return json.loads(text)
            return text or None
        case dict():
            filled = {key: _fill(value, query) for key, value in node.items()}
            return {key: value for key, value in filled.items() if _is_kept(node[key], value)}
        case list():
            return [value for written in node if _is_kept(written, value := _fill(written, query))]
    return node


def _is_kept(written: Any, filled: Any) -> bool:
    return filled == written or filled not in (None, {}, [])
