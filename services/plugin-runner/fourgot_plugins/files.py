"""Finding and reading plugin files."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from fourgot.config.decode import suggest
from fourgot.config.load import Config
from fourgot.config.syntax import STRAIGHT_QUOTES
from fourgot.errors import OperatorError
from fourgot_plugins.sandbox import LuaError

MAX_PLUGINS = 64
MAX_FILE_BYTES = 2 * 1024 * 1024

STRAY_CHARACTER = re.compile(r":(\d+): .* near '<\\(?:19[4-9]|2\d\d)>'")
UNFINISHED_BY_A_CURLY_QUOTE = re.compile("unfinished string near .*[“”„‘’]")


def plugin_files(data: Path) -> dict[str, Path]:
    """Each plugin's file by its id, in load order. Editors keep their lock files under a leading dot."""
    folder = data / "plugins"
    try:
        files = sorted(folder.iterdir(), key=lambda file: (file.name.casefold(), file.name))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise OperatorError(f"{folder}: {error.strerror}") from None
    found = {file.stem: file for file in files if file.suffix.lower() == ".lua" and file.name[0] != "."}
    if len(found) > MAX_PLUGINS:
        raise OperatorError(f"{folder}: holds more than {MAX_PLUGINS} plugins")
    for file in found.values():
        if not file.name.isprintable():
            raise OperatorError(f"{folder}: the name {file.name!a} is not printable UTF-8; rename the file")
    return found


def settings_without_a_file(config: Config, ids: Collection[str]) -> Iterator[str]:
    for name in sorted(config.plugin.keys() - ids):
        hint = suggest(name, ids) if ids else "the plugins folder has none"
        yield f'the settings for plugin "{name}" match no file; {hint}'


def read_source(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise LuaError(f"{file.name}: is larger than {MAX_FILE_BYTES // 1024**2} MB")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise LuaError(f"{file.name}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise LuaError(f"{file.name}: is not UTF-8; save it with that encoding") from None


def explained(error: str, source: str) -> str:
    """Lua names a character from outside ASCII by its first byte, which tells an author nothing."""
    if UNFINISHED_BY_A_CURLY_QUOTE.search(error):
        return f"{error}; {STRAIGHT_QUOTES}"
    if not (match := STRAY_CHARACTER.search(error)):
        return error
    line = "".join(source.split("\n")[int(match[1]) - 1 :][:1])
    if re.search("[“”„‘’]", line):
        return f"{error}; {STRAIGHT_QUOTES}"
    return f"{error}; accents, long dashes and no-break spaces can stand only in strings and comments"
