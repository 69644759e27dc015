"""Settings of the Lua sandbox and of each plugin."""

from fourgot.config.values import Count, Positive, Seconds, Section


class SandboxSettings(Section, frozen=True):
    timeout_seconds: Seconds = 5
    wait_seconds: Seconds = 2
    memory_megabytes: Positive = 64


class PluginSettings(Section, frozen=True):
    enabled: bool | None = None
    config: dict[str, object] = {}
    allow_hosts: tuple[str, ...] = ()
    requests_per_minute: Count = 600
