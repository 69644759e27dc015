"""An engine without code: KDL settings say how to ask it and where the results are."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from fourgot.config.engines import EngineSettings
from fourgot.messages.notices import notice
from fourgot.messages.search import IMAGE_FILTERS
from fourgot_search.catalogue.data_engine.readers import READERS, check_selector
from fourgot_search.catalogue.data_engine.request import SERVER, RequestTemplate
from fourgot_search.catalogue.data_engine.templates import PLACEHOLDER, Lookup, Template, Value, filters_of
from fourgot_search.engines import (
    ANY_TIME_RANGE,
    CAPTCHA,
    Engine,
    Query,
    Request,
    Response,
    Result,
    UpstreamError,
)
from fourgot_search.engines._fields import duration, iso_date

CREDENTIALS = re.compile(r"(?<=://)[^/?#]*@")
NO_CREDIT_SECONDS = 6 * 3600  # or until the operator resumes it
LINKS = ("link", "thumbnail", "image", "embed", "pdf")
# For the other fields of a result: how the texts that it finds become the field's value.
FIELDS: dict[str, Callable[[list[str]], Any]] = {
    **dict.fromkeys(("title", "snippet", "source", "doi"), ", ".join),
    **dict.fromkeys(("width", "height"), lambda texts: int(texts[0]) if texts[0].isdecimal() else 0),
    "duration": lambda texts: int(texts[0]) if texts[0].isdecimal() else duration(texts[0]),
    "published": lambda texts: iso_date(texts[0]) or texts[0],
    "authors": tuple,
}
escape_in_link = partial(quote, safe=";@$!*(),/~:")  # as MediaWiki does; a field may hold a whole path


class DataEngine(Engine):
    """Raises ValueError for settings that cannot work."""

    def __init__(self, engine_id: str, settings: EngineSettings) -> None:
        kind = READERS[str(settings.type)]
        if lacking := [f"`{name}`" for name in kind.required if not getattr(settings, name)]:
            raise ValueError(f'an engine of type "{settings.type}" needs {" and ".join(lacking)}')
        self._settings = settings
        self._filters = filters_of(settings)
        self._request = RequestTemplate(settings, self._filters)
        self._reader = kind(settings)
        # Links are made from these, so they hold neither a password nor the query string, with any key in it.
        self._server = CREDENTIALS.sub("", settings.base_url or "").rstrip("/")
        self._address = CREDENTIALS.sub("", self._request.address).partition("?")[0]
        if self._server:
            self._address = self._server + urlsplit(self._address).path
        self._fields = {
            field: [self._lookup(written, field) for written in choices if written]
            for field in (*LINKS, *FIELDS)
            if (choices := getattr(settings, field) or kind.defaults.get(field))
        }
        self._details = [self._lookup(written, "details") for written in settings.details]
        self._extras = {
            setting: self._lookup(written, setting)
            for setting in ("sort_by", "corrections", "related", "overloaded")
            if (written := getattr(settings, setting))
        }
        self._declare(engine_id)

    def _declare(self, engine_id: str) -> None:
        settings, uses = self._settings, self._request.uses
        self.name = settings.name or engine_id
        self.shortcut = settings.shortcut or engine_id
        self.category = settings.category or "general"
        self.operators = settings.operators is not False
        self.paging = bool(uses("page", "offset"))
        self.language = bool(uses("language", "country"))
        self.safesearch = bool(uses("safesearch"))
        dated = uses("time-range", "days", "since", "since-unix")
        self.time_ranges = tuple(
            span for span in ANY_TIME_RANGE if any(value.texts(Query("", time_range=span)) for value in dated)
        )
        self.date_range = bool(uses("until", "until-unix"))
        self.dated = "published" in self._fields
        self.image_filters = tuple(name for name in IMAGE_FILTERS if uses(name))
        self.block_page = settings.block_page or ""
        check_selector(self.block_page)
        self.empty_page = (settings.no_results or "") if settings.type == "html" else ""

    def _lookup(self, written: str, setting: str) -> Lookup[Any]:
        """`written` is one place in a result, a {template} over several, or 'fixed text'."""
        if fixed := re.fullmatch("'(.*)'", written):
            return lambda _: [fixed[1]] if fixed[1] else []
        written = written.replace(SERVER, self._server)
        if not PLACEHOLDER.search(written):
            return Value.parse(written, lambda place: self._reader.find(place, setting), self._filters).texts
        # A link that starts with a field starts with an address, which must stay as it is.
        written = re.sub(r"^\{([^{}]+)\}", r"{\1|raw}", written)
        find = partial(self._reader.find, setting="")
        template = Template(written, lambda text: Value.parse(text, find, self._filters))
        escape = escape_in_link if setting in LINKS else str
        return lambda item: [text] if (text := template.fill(item, escape)) else []

    def request(self, query: Query) -> Request:
        return self._request.fill(query)

    def check(self, response: Response) -> None:
        if self._settings.block_header and self._settings.block_header in response.headers:
            raise UpstreamError("blocked", CAPTCHA)
        if response.status >= 300 and any(
            sign == str(response.status) if sign.isdecimal() else sign in response.text
            for sign in self._settings.no_credit
        ):
            raise UpstreamError("rate-limited", notice("has-no-credit-left"), NO_CREDIT_SECONDS)

    def items(self, response: Response) -> list[Any]:
        if self._found_at("overloaded", response):
            raise UpstreamError("rate-limited", notice("is-overloaded"))
        items = self._reader.items(response)
        if rank := self._extras.get("sort_by"):
            return sorted(items, key=lambda item: _number(rank(item)))
        return items

    def result(self, item: Any, query: Query) -> Result:
        found: dict[str, Any] = {}
        for field, choices in self._fields.items():
            for lookup in choices:
                if texts := lookup(item):
                    found[field] = self._absolute(texts[0]) if field in LINKS else FIELDS[field](texts)
                    break
        if self._details:
            details = (", ".join(lookup(item)) for lookup in self._details)
            found["snippet"] = " · ".join(filter(None, (found.get("snippet"), *details)))
        return Result(found.pop("link"), **found)

    def _absolute(self, link: str) -> str:
        return link if link.startswith(("https://", "http://")) else urljoin(self._address, link.strip())

    def corrections(self, response: Response) -> list[str]:
        return self._found_at("corrections", response)

    def related(self, response: Response) -> list[str]:
        return self._found_at("related", response)

    def _found_at(self, setting: str, response: Response) -> list[str]:
        return self._extras[setting](self._reader.root(response)) if setting in self._extras else []


def _number(texts: list[str]) -> float:
    try:
        return float(texts[0])
    except (IndexError, ValueError):
        return float("inf")
