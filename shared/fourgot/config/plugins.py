"""Settings of the sandbox, the registries and each plugin."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from fourgot.config.values import Count, Seconds, Section
from fourgot.tiers import Requirement

REMOVED = ".removed"  # in the plugins folder: an empty file for each plugin that was removed
Megabytes = Annotated[int, Meta(ge=4, le=4096)]
HostName = Annotated[
    str, Meta(pattern=r"^[\w-]+(\.[\w-]+)*$", description='a host name alone, such as "api.github.com"')
]


class SandboxSettings(Section, frozen=True):
    timeout_seconds: Seconds = 5
    # Above the timeout, so that the search which meets a runaway plugin still gets the other plugins.
    wait_seconds: Seconds = 7
    http_timeout_seconds: Seconds = 2
    memory_megabytes: Megabytes = 64
    registry: dict[str, str] = {}  # an address or a folder, by name


class PluginSettings(Section, frozen=True):
    enabled: bool | None = None  # None: as the plugin says
    require: Requirement | None = None  # for its engine, answers and tools; None: "user" if it is personal
    config: dict[str, object] = {}
    http_get: bool = True
    allow_hosts: tuple[HostName, ...] = ()  # empty: any
    requests_per_minute: Count = 600


def plugin_names(data: Path) -> set[str]:
    """Of the plugins that are installed or once were, whose `engine` blocks are no mistake."""
    folder = data / "plugins"
    return {file.stem for file in folder.glob("*.*")} | {file.name for file in folder.glob(f"{REMOVED}/*")}
