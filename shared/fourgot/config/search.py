"""Settings of searching."""

from typing import Literal

from msgspec.structs import force_setattr

from fourgot.config.values import Count, HttpUrl, Seconds, Secret, Section
from fourgot.messages.search import SiteRule
from fourgot.web.sites import site_pattern


class SearchSettings(Section, frozen=True):
    default_engines: bool = True
    timeout_seconds: Seconds = 3
    soft_timeout_seconds: Seconds = 1
    cache_seconds: Count = 600
    cache_megabytes: Count = 64
    contact: str | None = None
    proxy: Secret | None = None
    autocomplete: Literal["duckduckgo", "wikipedia", "off"] | None = None
    icon_service: HttpUrl | None = None  # with {site}
    bang: dict[str, str] = {}
    bangs: tuple[str, ...] = ()  # lists of them: files in the data folder, or URLs
    site: dict[str, SiteRule] = {}

    def __post_init__(self) -> None:
        if self.icon_service and "{site}" not in self.icon_service:
            raise ValueError("`icon-service` needs {site} where the site's name goes")
        force_setattr(self, "site", {site_pattern(site): rule for site, rule in self.site.items()})

    @property
    def suggester(self) -> str:
        return self.autocomplete or ("duckduckgo" if self.default_engines else "off")
