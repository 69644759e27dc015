"""The engines that this instance asks: each one's code, with the operator's settings applied."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from yarl import URL

from fourgot import __version__
from fourgot.config import Config
from fourgot.config.decode import suggest
from fourgot.config.engines import EngineSettings
from fourgot.errors import OperatorError
from fourgot.messages.search import EngineInfo, Params, SearchRequest
from fourgot_search.engines import Engine, Query, built_in
from fourgot_search.engines._configured import HtmlEngine, JsonEngine
from fourgot_search.http_client import proxy_url
from fourgot_search.operators import Operators

TYPES = {"json": JsonEngine, "html": HtmlEngine}
# Strict, because some engines put the language into a host name.
LOCALE = re.compile(r"(?!all$)([a-z]{2,3})(?:-([A-Z]{2}))?")


@dataclass(frozen=True)
class Source:
    engine: Engine
    info: EngineInfo
    weight: float
    index: str
    min_interval: float
    burst: int
    strays: bool
    base_url: str | None
    contact: str
    fingerprint: str  # of its settings, so that changing one does not serve stale answers
    proxy: URL | None = field(repr=False)
    api_key: str = field(repr=False)

    @property
    def id(self) -> str:
        return self.info.id

    def query(self, operators: Operators, params: Params) -> Query:
        """What to ask it. Filters that it lacks are left out, so that they do not split its cache."""
        engine = self.engine
        locale = LOCALE.fullmatch(params.language) if engine.language else None
        language, region = locale.groups("") if locale else ("", "")
        return Query(
            text=operators.typed if engine.operators else operators.terms,
            page=params.page,
            language=language,
            region=region,
            time_range=params.time_range if params.time_range in engine.time_ranges else None,
            safesearch=params.safesearch if engine.safesearch else 1,
            api_key=self.api_key,
            contact=self.contact,
        )

    def digest(self, query: Query) -> str:
        """Names a question in Redis."""
        return hashlib.blake2b(f"{self.fingerprint}{query!r}".encode(), digest_size=16).hexdigest()


def load_sources(config: Config) -> dict[str, Source]:
    engines = built_in()
    named = {}
    if config.search.default_engines:
        named = {name: EngineSettings() for name, engine in engines.items() if engine.default}
    sources = {}
    for name, settings in (named | config.engine).items():
        if not settings.type and name not in engines:
            raise OperatorError(f'there is no engine "{name}"; {suggest(name.lower(), engines)}')
        if settings.enabled:
            try:
                engine = TYPES[settings.type](name, settings) if settings.type else engines[name]
                sources[name] = _source(name, engine, settings, config.search.contact or "")
            except (ValueError, OperatorError) as error:
                raise OperatorError(f'engine "{name}": {error}') from None
    return sources


def chosen(sources: Iterable[Source], request: SearchRequest) -> list[Source]:
    return [
        source
        for source in sources
        if source.id not in request.without_engines
        and (
            source.id in request.engines
            or (source.info.default and source.info.category in request.categories)
        )
    ]


def _source(name: str, engine: Engine, settings: EngineSettings, contact: str) -> Source:
    if engine.needs and not getattr(settings, engine.needs.replace("-", "_")):
        raise ValueError(f"needs `{engine.needs}`")
    interval = max(engine.min_interval, 0 if contact else engine.anonymous_interval)
    info = EngineInfo(
        id=name,
        name=settings.name or engine.name,
        category=engine.category,
        shortcut=settings.shortcut or engine.shortcut,
        default=settings.default,
        paging=engine.paging,
        language=engine.language,
        time_range=bool(engine.time_ranges),
        safesearch=engine.safesearch,
    )
    return Source(
        engine=engine,
        info=info,
        weight=settings.weight or engine.weight,
        index=settings.index or engine.index or name,
        min_interval=interval if settings.min_interval_seconds is None else settings.min_interval_seconds,
        burst=settings.burst or engine.burst,
        strays=engine.strays if settings.discard_unrelated is None else settings.discard_unrelated,
        base_url=settings.base_url,
        contact=contact,
        fingerprint=f"{__version__}{settings!r}",
        proxy=proxy_url(settings.proxy),
        api_key=settings.api_key.reveal() if settings.api_key else "",
    )
