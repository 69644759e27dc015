"""What a plugin says of itself in its `plugin` table, and the hooks that it defines."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, ValidationError, convert

from fourgot.config.decode import suggest
from fourgot.config.plugins import HostName
from fourgot.messages.plugins import HOOKS, HOOKS_WITH_CALLER, Hook
from fourgot_plugins.errors import mismatch

T = TypeVar("T")

MAX_TEXT_LENGTH = 300
MAX_TOOLS = 20
MAX_WARNINGS = 20
OBJECT_FIELDS = ("settings", "engine", "parameters", "properties", "items")
LIKE_A_HOOK = re.compile("[Oo]n[_A-Z]")
RULES = {
    "settings": "each has a type (string, number, boolean, list, url or secret), "
    "and may have default, description and required",
    "allow_hosts": 'it is a list of host names alone, such as "api.github.com"',
    "personal": "it is true or false",
    "engine": "it takes category and shortcut, in lower case, and paging, language, time_range, safesearch "
    "and min_interval",
    "tools": "each has a name of letters, digits, _ and -, a description and parameters",
}


class Setting(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    type: Literal["string", "number", "boolean", "list", "url", "secret"]
    default: Any = None
    description: Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)] = ""
    required: bool = False


class Engine(Struct, frozen=True, forbid_unknown_fields=True):
    category: Annotated[str, Meta(pattern=r"^[a-z\d][a-z\d_-]{0,31}\Z")] = "general"
    shortcut: Annotated[str, Meta(pattern=r"^[a-z\d_-]{0,32}\Z")] = ""
    paging: bool = False
    language: bool = False
    time_range: bool = False
    safesearch: bool = False
    min_interval: Annotated[float, Meta(ge=0, le=3600)] = 0


class Tool(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}\Z")]
    description: Annotated[str, Meta(max_length=2000)] = ""
    parameters: dict[str, Any] = {}


class Loaded(Struct):
    """The value of the task `load`."""

    plugin: dict[str, Any]
    functions: dict[str, int]  # with the line where each starts, or 0
    unexported: list[str] = []  # `plugin` and hooks that a module keeps to itself


class Manifest(Struct, frozen=True):
    name: str = ""
    version: str = ""
    description: str = ""
    enabled: bool = True
    hooks: dict[Hook, int] = {}  # with the line where each starts, or 0
    settings: dict[str, Setting] = {}
    allow_hosts: tuple[str, ...] | None = None  # None: any
    personal: bool | None = None  # None: it has not said
    engine: Engine = Engine()
    tools: tuple[Tool, ...] = ()
    warnings: tuple[str, ...] = ()


def read_manifest(loaded: Loaded) -> Manifest:
    """Raises ValueError."""
    about = _with_objects(loaded.plugin)
    hooks = {hook: loaded.functions[hook] for hook in HOOKS if hook in loaded.functions}
    warnings = list(_misspelt_hooks(loaded.functions))
    warnings += [f"{name} is ignored without `export` before it" for name in loaded.unexported]
    if not hooks and not warnings:
        warnings.append(
            "it does nothing; define a hook such as on_result: global in Lua, exported in TypeScript"
        )
    settings, ignored = _read_settings(about.get("settings") or {})
    warnings += ignored
    tools = _field(about, "tools", tuple[Tool, ...], ()) if "on_tool" in hooks else ()
    if "on_tool" in hooks and not 0 < len(tools) <= MAX_TOOLS:
        raise ValueError(f"on_tool needs plugin.tools: a list of 1 to {MAX_TOOLS} tools")
    if "on_engine" not in hooks and isinstance(about.get("engine"), dict):
        warnings.append("plugin.engine does nothing without on_engine")
    personal = _field(about, "personal", bool, None)
    if personal and (for_everyone := [hook for hook in hooks if hook not in HOOKS_WITH_CALLER]):
        raise ValueError(f"plugin.personal cannot go with {for_everyone[0]}, which runs for every visitor")
    name, version, description = (
        " ".join(str(about.get(field) or "").split())[:MAX_TEXT_LENGTH]
        for field in ("name", "version", "description")
    )
    return Manifest(
        name,
        version,
        description,
        enabled=about.get("enabled") is not False,
        hooks=hooks,
        settings=settings,
        allow_hosts=_field(about, "allow_hosts", tuple[HostName, ...], None),
        personal=personal,
        engine=_field(about, "engine", Engine, Engine()) if "on_engine" in hooks else Engine(),
        tools=tools,
        warnings=tuple(warnings[:MAX_WARNINGS]),
    )


def _read_settings(declared: object) -> tuple[dict[str, Setting], list[str]]:
    """Mistakes are only warnings, since a plugin that declares none may use the name for its own ends."""
    if not isinstance(declared, dict):
        return {}, ["plugin.settings is ignored: it must hold each setting under its name"]
    settings, warnings = {}, []
    for key, setting in declared.items():
        try:
            settings[key] = convert(setting, Setting)
        except ValidationError as error:
            warnings.append(f"plugin.settings.{key[:60]} is ignored: {mismatch(error)}; {RULES['settings']}")
    return settings, warnings


def _field(about: dict[str, Any], name: str, kind: Any, default: T) -> T:
    try:
        return default if about.get(name) is None else convert(about[name], kind)
    except ValidationError as error:
        raise ValueError(f"plugin.{name} is wrong: {mismatch(error)}; {RULES[name]}") from None


def _with_objects(value: Any, name: str = "") -> Any:
    """Lua writes an empty table as a list, even where an object is meant."""
    if isinstance(value, dict):
        return {key: _with_objects(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return {} if not value and name in OBJECT_FIELDS else [_with_objects(item) for item in value]
    return value


def _misspelt_hooks(functions: Iterable[str]) -> Iterator[str]:
    for name in sorted(set(functions) - set(HOOKS))[:1000]:
        if LIKE_A_HOOK.match(name) or get_close_matches(name.lower(), HOOKS, cutoff=0.85):
            yield f"{name[:60]} is not a hook; {suggest(name.lower(), HOOKS)}"
