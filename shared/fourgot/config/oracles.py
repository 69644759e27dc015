"""Settings of instant answers."""

from fourgot.config.values import HttpUrl, Section


class OracleSettings(Section, frozen=True):
    enabled: bool = True
    base_url: HttpUrl | None = None
