"""The built-in engines, and which engines the operator's settings turn on."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from fourgot.config import Config
from fourgot.config.decode import Entry, decode_section, suggest
from fourgot.config.engines import DATA_ENGINE_FIELDS, EngineSettings
from fourgot.config.syntax import parse_nodes, read_kdl
from fourgot.errors import OperatorError
from fourgot_search.catalogue.data_engine import DataEngine
from fourgot_search.engines import Engine

FOLDER = Path(__file__).parent.parent / "engines"
UNSET = EngineSettings()


class Definition(NamedTuple):
    code: type[Engine] | None  # None if the settings describe it
    settings: EngineSettings

    @property
    def opt_in(self) -> bool:
        return not self.code.default if self.code else self.settings.opt_in

    @property
    def name(self) -> str | None:
        return self.settings.name or (self.code.name if self.code else None)

    @property
    def category(self) -> str:
        return self.settings.category or (self.code.category if self.code else "general")

    @property
    def lacks(self) -> list[str]:
        """The settings that it needs and has not been given."""
        settings, url = self.settings, self.settings.url or ""
        needs = {self.code.needs if self.code else settings.needs}
        given = {"base-url": settings.base_url, "api-key": settings.api_key}
        return [
            name for name, value in given.items() if not value and (name in needs or f"{{{name}}}" in url)
        ]


def load_engines(config: Config) -> dict[str, tuple[Engine, EngineSettings]]:
    """The engines that are on, each with the operator's settings laid over its own."""
    loaded = {}
    for name, definition in definitions(config).items():
        if is_on(name, definition, config):
            try:
                if definition.lacks:
                    raise ValueError(f"needs `{'` and `'.join(definition.lacks)}`")
                engine = make_engine(name, definition)
            except (ValueError, OperatorError) as error:
                raise OperatorError(f'engine "{name}": {error}') from None
            loaded[name] = (engine, _with_timeout(name, engine, definition.settings, config))
    return loaded


def definitions(config: Config) -> dict[str, Definition]:
    """The built-in and the configured engines, on or off."""
    named = {name: _define(name, settings) for name, settings in config.engine.items()}
    return {**built_in(), **named}


def engine_names(config: Config) -> list[str]:
    """Of the built-in engines, and of those that the operator has defined."""
    return [*built_in(), *(name for name, block in config.engine.items() if block.type or block.extends)]


def is_on(name: str, definition: Definition, config: Config) -> bool:
    if name in config.engine:
        return definition.settings.enabled
    return config.search.default_engines and not definition.opt_in


def make_engine(name: str, definition: Definition) -> Engine:
    """Raises ValueError for settings that cannot work."""
    if not definition.code:
        return DataEngine(name, definition.settings)
    for field in _given(definition.settings):
        if field in DATA_ENGINE_FIELDS:
            raise ValueError(f"is written in Python, so `{field.replace('_', '-')}` does not apply to it")
    return definition.code()


@cache
def built_in() -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    for file in FOLDER.glob("*.kdl"):
        (block,) = (Entry(node, file, node.name) for node in parse_nodes(read_kdl(file), file))
        found[file.stem] = Definition(None, decode_section(EngineSettings, block.children()))
    for file in FOLDER.glob("[!_]*.py"):  # the others hold what several engines share
        module = import_module(f"fourgot_search.engines.{file.stem}")
        for member in vars(module).values():
            if (
                isinstance(member, type)
                and issubclass(member, Engine)
                and member.__module__ == module.__name__
            ):
                found[file.stem] = Definition(member, UNSET)
    return {
        name: _extend(name, found[own.settings.extends], own.settings) if own.settings.extends else own
        for name, own in sorted(found.items())
    }


def _with_timeout(name: str, engine: Engine, settings: EngineSettings, config: Config) -> EngineSettings:
    """A built-in timeout says that the engine is slow, so it never shortens the search's."""
    own = settings.timeout_seconds or engine.timeout
    if not own or config.engine.get(name, UNSET).timeout_seconds:
        return settings
    return replace(settings, timeout_seconds=max(own, config.search.timeout_seconds))


def _define(name: str, settings: EngineSettings) -> Definition:
    if settings.type:
        return Definition(None, settings)
    base = settings.extends or name
    if base in built_in():
        return _extend(name, built_in()[base], settings)
    if settings.url and not settings.extends:
        raise OperatorError(f'engine "{name}": `url` needs type "json" or type "html" or type "feed"')
    raise OperatorError(f'there is no engine "{base}"; {suggest(base.lower(), built_in())}')


def _extend(name: str, base: Definition, settings: EngineSettings) -> Definition:
    changes: dict[str, Any] = {"default": True}  # naming an engine turns it on
    if settings.extends not in (None, name):  # another instance, which must not take the original's bang
        changes |= {"name": name, "shortcut": name}
    for field, value in _given(settings).items():
        changes[field] = getattr(base.settings, field) | value if isinstance(value, dict) else value
    return Definition(base.code, replace(base.settings, **changes | {"extends": None}))


def _given(settings: EngineSettings) -> dict[str, Any]:
    return {field: value for field, value in asdict(settings).items() if value != getattr(UNSET, field)}
