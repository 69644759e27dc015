"""The engines that this instance asks. Built-in, configured and plugins' ones all enter as an EngineSpec."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from fourgot import __version__, keys
from fourgot.bus.wire import encode
from fourgot.config import Config
from fourgot.config.engines import EngineSettings
from fourgot.messages.plugins import Caller
from fourgot.messages.search import EngineInfo, Params
from fourgot_search.catalogue.fetching import Fetcher, Send
from fourgot_search.catalogue.loading import load_engines
from fourgot_search.catalogue.parsing import Findings
from fourgot_search.engines import DAYS, Query, Traits
from fourgot_search.ranking.operators import Operators
from fourgot_search.upstreams.cache import digest
from fourgot_search.upstreams.pacing import Pace, PacedClient, Upstreams

# Strict, because some engines put the language into a host name.
LOCALE = re.compile(r"(?!all$)([a-z]{2,3})(?:-([A-Z]{2}))?")
EARLIEST = date(1970, 1, 2)
NOBODY = Caller()
# These do not change what an engine answers, so changing one keeps its cache.
LOCAL_SETTINGS = dict.fromkeys(
    (
        "default",
        "name",
        "shortcut",
        "require",
        "private",
        "timeout_seconds",
        "min_interval_seconds",
        "burst",
        "weight",
    )
)


class Backend(Protocol):
    """How an engine is asked: over HTTP, or in a plugin."""

    async def fetch(self, query: Query, send: Send) -> Findings:
        """Raises only UpstreamError. `send` reaches its upstream. The caller sets the time limit."""

    def forget_cookies(self) -> None:
        """Called when it has answered some other query."""


class EngineSpec(NamedTuple):
    id: str
    traits: Traits
    settings: EngineSettings  # where these say nothing, the traits hold
    backend: Backend
    version: str = __version__  # of its code


@dataclass(frozen=True)
class EngineEntry:
    """An engine with its settings applied."""

    spec: EngineSpec = field(repr=False)
    info: EngineInfo
    upstream: PacedClient
    weight: float
    index: str
    discard_unrelated: bool
    family_friendly: bool
    fingerprint: str
    contact: str
    api_key: str = field(repr=False)

    @property
    def id(self) -> str:
        return self.info.id

    def query(self, operators: Operators, params: Params, caller: Caller = NOBODY) -> Query:
        """What to ask it. Filters that it lacks are left out, so that they do not split its cache."""
        traits = self.spec.traits
        locale = LOCALE.fullmatch(params.language) if traits.language else None
        language, region = locale.groups("") if locale else ("", "")
        time_range, dates = params.time_range, _dates(params)
        if dates and not traits.date_range:  # the shortest range that it has and that covers them
            days = (datetime.now(UTC).date() - dates[0]).days
            time_range, dates = next((span for span in traits.time_ranges if days < DAYS[span]), None), None
        return Query(
            text=operators.full if traits.operators else operators.terms,
            page=params.page,
            language=language,
            region=region,
            time_range=time_range if time_range in traits.time_ranges else None,
            safesearch=params.safesearch if traits.safesearch else 1,
            dates=dates,
            caller=caller,
            api_key=self.api_key,
            contact=self.contact,
            **{name: getattr(params, name) for name in traits.image_filters},
        )

    def cache_key(self, query: Query) -> str:
        owner = query.caller if self.spec.traits.personal else ""
        return keys.cached(self.id, digest(f"{self.fingerprint}{query}{owner}"))


def _dates(params: Params) -> tuple[date, date] | None:
    """With both ends, since engines want them."""
    if not (params.since or params.until):
        return None
    last = date.fromisoformat(params.until) if params.until else datetime.now(UTC).date() + timedelta(1)
    first = date.fromisoformat(params.since) if params.since else min(EARLIEST, last)
    return first, max(first, last)


def http_engines(config: Config) -> list[EngineSpec]:
    return [
        EngineSpec(name, engine, settings, Fetcher(engine))
        for name, (engine, settings) in load_engines(config).items()
    ]


def build_catalogue(
    specs: Sequence[EngineSpec], config: Config, upstreams: Upstreams
) -> dict[str, EngineEntry]:
    return {spec.id: _entry(spec, config, upstreams) for spec in specs}


def _entry(spec: EngineSpec, config: Config, upstreams: Upstreams) -> EngineEntry:
    name, traits, settings, _, version = spec
    shortcut = settings.shortcut or traits.shortcut
    if name not in config.engine and any(block.shortcut == shortcut for block in config.engine.values()):
        shortcut = ""  # the operator has given it to another
    private = traits.personal or settings.require not in (None, "anyone")
    friendly = settings.family_friendly
    info = EngineInfo(
        id=name,
        name=settings.name or traits.name,
        category=settings.category or traits.category,
        shortcut=shortcut,
        default=settings.default,
        paging=traits.paging,
        language=traits.language,
        time_range=bool(traits.time_ranges),
        safesearch=traits.safesearch,
        timeout=settings.timeout_seconds or traits.timeout or config.search.timeout_seconds,
        require=settings.require,
        private=private if settings.private is None else settings.private,
        image_filters=traits.image_filters,
    )
    usual = Pace.of(traits.min_interval, traits.anonymous_interval, traits.burst, config)
    return EngineEntry(
        spec=spec,
        info=info,
        upstream=upstreams.connect(
            settings.upstream or traits.upstream or name, name, settings, usual, info.timeout
        ),
        weight=settings.weight or traits.weight,
        index=settings.index or traits.index or name,
        discard_unrelated=traits.discard_unrelated
        if settings.discard_unrelated is None
        else settings.discard_unrelated,
        family_friendly=traits.family_friendly if friendly is None else friendly,
        fingerprint=digest(f"{version}{encode(replace(settings, **LOCAL_SETTINGS))!r}"),
        contact=config.search.contact or "",
        api_key=settings.api_key.reveal() if settings.api_key else "",
    )
