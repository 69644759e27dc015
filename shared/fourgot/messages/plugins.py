"""Messages to and from the plugin runner."""

from types import NoneType
from typing import Any, Literal, get_args

from msgspec import Struct

from fourgot.messages import Endpoint
from fourgot.messages.notices import Notice
from fourgot.messages.search import Category, Hit, InstantAnswer, Params, Result
from fourgot.tiers import Requirement, Tier

Hook = Literal["on_search", "on_result", "on_render", "on_answer", "on_engine", "on_rank", "on_tool"]
HOOKS: tuple[Hook, ...] = get_args(Hook)
HOOKS_WITH_CALLER: tuple[Hook, ...] = ("on_answer", "on_engine", "on_tool")  # the others run for everyone
STORE_QUOTA_BYTES = 5 * 1024 * 1024  # for each plugin, and again for each person
Batch = dict[str, list[Result]]  # by engine


class Caller(Struct, frozen=True):
    """For whom an engine, an answer or a tool is asked."""

    person: str = ""  # the id of who is signed in
    tier: Tier | None = None


class PluginEngine(Struct, frozen=True):
    id: str  # the plugin's
    name: str
    category: str
    digest: str  # of its code and settings, so that a new version does not answer from the old one's cache
    shortcut: str = ""
    paging: bool = False
    language: bool = False
    time_range: bool = False
    safesearch: bool = False
    min_interval: float = 0
    require: Requirement | None = None
    personal: bool = False  # its results are private, and may differ from person to person


class RunnerStatus(Struct, frozen=True):
    """What a runner's plugins offer. It is in the heartbeat, so a hook that none defines costs no message."""

    hooks: frozenset[Hook] = frozenset()
    engines: tuple[PluginEngine, ...] = ()
    answers: tuple[str, ...] = ()  # the plugins that define on_answer
    personal: frozenset[str] = frozenset()  # those of them whose answers are private


class PluginTool(Struct, frozen=True):
    plugin: str
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema
    require: Requirement | None = None
    personal: bool = False  # what it returns is private


class OnSearch(Struct):
    query: str
    category: Category
    params: Params


class OnRender(Struct):
    html: str
    query: str
    category: Category


class OnRank(Struct):
    hits: list[Hit]
    query: str


class OnAnswer(Struct):
    plugin: str
    query: str
    caller: Caller = Caller()


class OnEngine(Struct):
    plugin: str
    query: str
    params: Params
    caller: Caller = Caller()


class OnTool(Struct):
    plugin: str
    name: str
    arguments: dict[str, Any]
    caller: Caller = Caller()


class EngineReply(Struct):
    results: list[Result] = []
    error: str = ""


class ToolReply(Struct):
    text: str = ""
    error: str = ""


class StoreEntry(Struct):
    plugin: str
    key: str
    value: str | None = None  # JSON; None where there is no value
    person: str = ""  # whose it is; empty for what all share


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
    warnings: tuple[str, ...] = ()
    switchable: bool = True  # False: `enabled` in its settings decides whether it is on
    require: Requirement | None = None
    error_at: float = 0  # Unix time
    crashed: bool = False  # the error came in a hook, and not in loading


class Listing(Struct):
    """A plugin that a registry offers, or that was installed from one."""

    name: str
    registry: str
    title: str = ""
    description: str = ""
    language: str = ""
    version: str = ""  # the newest that can be installed, if any
    digest: str = ""  # of that version and its permissions, so that what was shown is what is installed
    permissions: list[Notice] = []
    settings: list[str] = []  # as its author describes them
    example: str = ""  # the KDL for the settings that it requires
    installed: str = ""  # the version
    has_update: bool = False
    new_permissions: list[Notice] = []  # what the update wants beyond the grants
    previous: str = ""  # the version that a rollback gives
    previous_digest: str = ""
    withdrawn: str = ""  # why the installed version was; with none installed, the newest
    edited: bool = False  # the folder has a file of this name that is not as a registry gave it

    def matches(self, search: str) -> bool:
        """Whether a search of the registries shows it."""
        text = f"{self.name} {self.title} {self.description}".casefold()
        return bool(self.version or self.withdrawn) and all(
            word in text for word in search.casefold().split()
        )


class Catalogue(Struct):
    listings: list[Listing] = []
    problems: list[str] = []  # such as a registry that cannot be read
    read_only: bool = False


class Change(Struct):
    action: Literal["install", "rollback", "remove", "on", "off"]  # to install again is to update
    name: str
    registry: str = ""
    digest: str = ""
    force: bool = False  # put an edited file aside


class Changed(Struct):
    error: str = ""


ON_SEARCH = Endpoint("plugin-runner", "on_search", OnSearch, str)
# The reply leaves out the engines whose results are unchanged.
ON_RESULT = Endpoint("plugin-runner", "on_result", Batch, Batch)
ON_RENDER = Endpoint("plugin-runner", "on_render", OnRender, str)
# The reply holds each index of `hits` once, in the new order.
ON_RANK = Endpoint("plugin-runner", "on_rank", OnRank, list[int])
ON_ANSWER = Endpoint("plugin-runner", "on_answer", OnAnswer, list[InstantAnswer])  # one, or none
ON_ENGINE = Endpoint("plugin-runner", "on_engine", OnEngine, EngineReply)
ON_TOOL = Endpoint("plugin-runner", "on_tool", OnTool, ToolReply)
LIST_TOOLS = Endpoint("plugin-runner", "list_tools", NoneType, list[PluginTool])
RUN_LUA = Endpoint("plugin-runner", "run_lua", RunLua, LuaOutput)
BROWSE_PLUGINS = Endpoint("plugin-runner", "browse_plugins", NoneType, Catalogue)
# These concern the runner that answers: ask each one.
CHANGE_PLUGIN = Endpoint("plugin-runner", "change_plugin", Change, Changed)
LIST_PLUGINS = Endpoint("plugin-runner", "list_plugins", NoneType, list[PluginInfo])

# The gateway keeps the plugins' store, since a runner has no database.
STORE_GET = Endpoint("gateway", "store_get", StoreEntry, StoreEntry)
STORE_SET = Endpoint("gateway", "store_set", StoreEntry, bool)  # False: the plugin's quota is used up
