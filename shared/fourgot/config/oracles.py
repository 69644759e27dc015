"""Settings of instant answers."""

from typing import Annotated

from msgspec import Meta

from fourgot.config.values import HttpUrl, Section


class OracleSettings(Section, frozen=True):
    enabled: bool = True
    base_url: HttpUrl | None = None
    min_interval_seconds: Annotated[float, Meta(ge=0)] | None = None
