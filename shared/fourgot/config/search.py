"""Settings of searching and of each engine."""

from typing import Annotated, Literal

from msgspec import Meta

from fourgot.config.values import Count, Seconds, Secret, Section
from fourgot.messages.search import Category, SiteRule


class SearchSettings(Section, frozen=True):
    default_engines: bool = True
    timeout_seconds: Seconds = 3
    soft_timeout_seconds: Seconds = 1
    cache_seconds: Count = 600
    cache_megabytes: Count = 64
    contact: str | None = None
    proxy: Secret | None = None
    autocomplete: Literal["duckduckgo", "wikipedia", "off"] | None = None
    bang: dict[str, str] = {}
    site: dict[str, SiteRule] = {}


class EngineSettings(Section, frozen=True):
    enabled: bool = True
    base_url: str | None = None
    min_interval_seconds: Annotated[float, Meta(ge=0)] | None = None
    weight: Annotated[float, Meta(gt=0)] | None = None
    api_key: Secret | None = None
    proxy: Secret | None = None
    # The rest describe an engine that has no code of its own.
    type: Literal["json", "html"] | None = None
    category: Category = "general"
    url: str | None = None
    results: str | None = None
    link: str | None = None
    title: str | None = None
    snippet: str | None = None
