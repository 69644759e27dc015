"""Finding and reading plugin files."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from fourgot.config.load import Config
from fourgot.errors import OperatorError
from fourgot.files import MEGABYTE, Unreadable, read_bytes, read_text, with_newlines
from fourgot.messages.notices import Notice, notice
from fourgot_plugins.errors import PluginError

MAX_PLUGINS = 64


class Language(NamedTuple):
    name: str
    runtime: str  # a folder in `runtimes`
    max_bytes: int


# Of two files with one name, the earlier here is the plugin.
LANGUAGES = {
    ".lua": Language("Lua", "lua", 2 * MEGABYTE),
    ".wasm": Language("WASM", "wasm", 8 * MEGABYTE),
    ".ts": Language("TypeScript", "javascript", 2 * MEGABYTE),
    ".js": Language("JavaScript", "javascript", 2 * MEGABYTE),
}


def plugin_files(folder: Path) -> dict[str, Path]:
    """Each plugin's file by its id, in load order."""
    found: dict[str, Path] = {}
    for file in _candidates(folder):
        found.setdefault(file.stem, file)
    if len(found) > MAX_PLUGINS:
        raise OperatorError(f"{folder}: holds more than {MAX_PLUGINS} plugins")
    for file in found.values():
        if not file.name.isprintable():
            raise OperatorError(f"{folder}: the name {file.name!a} is not printable UTF-8; rename the file")
    return dict(sorted(found.items(), key=lambda item: (item[1].name.casefold(), item[1].name)))


def folder_warnings(folder: Path, config: Config, files: Mapping[str, Path]) -> Iterator[Notice]:
    for file in _candidates(folder):
        if (other := files.get(file.stem, file)) != file:
            yield notice("plugin-is-ignored", file=file.name, other=other.name)
    for name in sorted(config.plugin.keys() - files.keys()):
        if likely := get_close_matches(name, files, n=1):
            yield notice("settings-nearly-match-a-plugin", plugin=name, likely=likely[0])
        else:
            yield notice("settings-match-no-plugin", plugin=name)


def _candidates(folder: Path) -> list[Path]:
    """Editors keep their lock files under a leading dot, and a .d.ts file holds only types."""
    try:
        files = [file for file in folder.iterdir() if file.name[0] != "." and not file.name.endswith(".d.ts")]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise OperatorError(f"{folder}: {error.strerror}") from None
    return [file for suffix in LANGUAGES for file in sorted(files) if file.suffix.lower() == suffix]


def read_source(file: Path) -> str | bytes:
    """Text, except for a WASM module."""
    if not (language := LANGUAGES.get(file.suffix.lower())):
        raise PluginError(f"{file.name}: a plugin's name ends in one of {', '.join(LANGUAGES)}")
    try:
        if language.runtime == "wasm":
            return read_bytes(file, language.max_bytes)
        return with_newlines(read_text(file, language.max_bytes))
    except Unreadable as error:
        raise PluginError(f"{file.name}: {error.reason}") from None


def mentions(source: str | bytes, *names: str) -> bool:
    """Whether the source names one of these functions, as a WASM module does its imports."""
    return any(name in source if isinstance(source, str) else name.encode() in source for name in names)
