"""Settings of fetching addresses that others chose."""

from fourgot.addresses import AllowList
from fourgot.config.values import Secret, Section


class FetchSettings(Section, frozen=True):
    allow: tuple[str, ...] = ()
    proxy: Secret | None = None

    def __post_init__(self) -> None:
        AllowList(self.allow)
