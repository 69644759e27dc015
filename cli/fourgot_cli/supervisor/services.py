"""Turning a forked process into a service, or into one of the supervisor's own small programs."""

import importlib
import os
import runpy
import sys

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
    "fourgot.research.markdown",
    "fourgot.research.runlog",
    "fourgot.rate_limit",
    "fourgot.search.modifiers",
    "fourgot.search.results",
    "fourgot.search.text_commands",
    "fourgot.service.lifecycle",
    "fourgot.setup.model",
    "fourgot.store.library",
    "fourgot.store.runs",
    "fourgot.store.threads",
    "fourgot.store.usage",
    "fourgot.web.guarded",
    "markdown_it",
    "sqlalchemy.dialects.sqlite.aiosqlite",
    "xml.etree.ElementTree",
)


def shares_memory() -> bool:
    """macOS's frameworks crash a child that was forked without `exec`, if only to look up a proxy."""
    return sys.platform != "darwin"


def load_shared_modules() -> None:
    for module in SHARED_MODULES if shares_memory() else ():
        importlib.import_module(module)


def set_title(title: str) -> None:
    if shares_memory():  # on macOS this calls those frameworks too
        from setproctitle import setproctitle

        setproctitle(title)


def become(name: str, module: str) -> None:
    if not shares_memory():
        os.execv(sys.executable, [sys.executable, "-P", "-m", module])
    set_title(f"4got {name} ({module})")
    runpy.run_module(module, run_name="__main__")
