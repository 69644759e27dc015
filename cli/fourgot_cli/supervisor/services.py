"""Starting one of the five services in this process."""

import importlib
from collections.abc import Callable

from setproctitle import setproctitle

from fourgot.messages import ServiceName

PACKAGES: dict[ServiceName, str] = {
    "gateway": "fourgot_gateway",
    "search-worker": "fourgot_search",
    "plugin-runner": "fourgot_plugins",
    "research-agent": "fourgot_research",
    "mcp-bridge": "fourgot_mcp",
}
# What two or more services load. Loaded before forking, it is in memory once.
SHARED_MODULES = (
    "aiohttp.web",
    "aiosqlite",
    "fourgot.web.guarded",
    "fourgot.service.lifecycle",
    "fourgot.store.runs",
    "sqlalchemy.dialects.sqlite.aiosqlite",
)


def load_shared_modules() -> None:
    for module in SHARED_MODULES:
        importlib.import_module(module)


def become(service: ServiceName, on_heartbeat: Callable[[], object]) -> None:
    from fourgot.service.lifecycle import run_service

    setproctitle(f"4got {service} ({PACKAGES[service]})")
    run_service(service, importlib.import_module(f"{PACKAGES[service]}.main").main, on_heartbeat)
