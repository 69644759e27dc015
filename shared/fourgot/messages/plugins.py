"""Messages to and from the plugin runner."""

from types import NoneType
from typing import Literal

from msgspec import Struct

from fourgot.messages import Endpoint
from fourgot.messages.search import Category, Params, Result

Hook = Literal["on_search", "on_result", "on_render"]
Batch = dict[str, list[Result]]  # by engine


class RunnerStatus(Struct, frozen=True):
    """In a runner's heartbeat, so that nobody sends a message for a hook that no plugin defines."""

    hooks: frozenset[Hook] = frozenset()


class OnSearch(Struct):
    query: str
    category: Category
    params: Params


class OnRender(Struct):
    html: str
    query: str
    category: Category


class RunLua(Struct):
    code: str
    seconds: float
    only_urls: list[str] | None = None  # when set, `http_get` refuses all others


class LuaOutput(Struct):
    printed: str
    error: str = ""


class PluginInfo(Struct):
    id: str  # the file's name
    state: Literal["active", "off", "disabled"]
    name: str = ""
    version: str = ""
    description: str = ""
    hooks: tuple[Hook, ...] = ()
    error: str = ""
    calls: int = 0
    seconds: float = 0
    drops: int = 0
    errors: int = 0


ON_SEARCH = Endpoint("plugin-runner", "on_search", OnSearch, str)
# The reply leaves out the engines whose results are unchanged.
ON_RESULT = Endpoint("plugin-runner", "on_result", Batch, Batch)
ON_RENDER = Endpoint("plugin-runner", "on_render", OnRender, str)
RUN_LUA = Endpoint("plugin-runner", "run_lua", RunLua, LuaOutput)
# These two concern the runner that answers: ask each one.
LIST_PLUGINS = Endpoint("plugin-runner", "list_plugins", NoneType, list[PluginInfo])
RELOAD_PLUGINS = Endpoint("plugin-runner", "reload_plugins", NoneType, list[PluginInfo])
