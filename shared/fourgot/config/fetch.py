"""Settings of fetching addresses that others chose."""

from fourgot.config.values import Secret, Section
from fourgot.web.addresses import AllowList


class FetchSettings(Section, frozen=True):
    allow: tuple[str, ...] = ()
    proxy: Secret | None = None

    def __post_init__(self) -> None:
        AllowList(self.allow)
