"""The settings files, changed in memory and then saved together. What the operator wrote stays."""

from pathlib import Path

from fourgot.config.edit import has_setting, quoted, set_setting
from fourgot.config.load import MAIN_FILE, RESEARCH_FILE, Config, Texts, decode_config
from fourgot.config.syntax import read_kdl
from fourgot.errors import OperatorError
from fourgot.files import is_read_only, write_at_once

RESEARCH = "ai-research"
SECRETS = "secrets"


class SettingsFiles:
    """A block is written as in the file: `server`, or `engine "bing"`. Each method raises OperatorError."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._texts = {name: read_kdl(data / name) for name in (MAIN_FILE, RESEARCH_FILE)}
        self._original = dict(self._texts)
        self._keys: dict[str, tuple[str, str]] = {}  # by file: its block, and the key
        self._replaced: dict[Path, bytes | None] = {}

    def set(self, block: str, name: str, value: str | bool | None) -> None:
        """None takes the setting out."""
        written = str(value).lower() if isinstance(value, bool) else value and quoted(value)
        self._texts = _changed(self._texts, block, name, written)

    def set_key(self, block: str, key: str, file: str) -> None:
        """The block's `api-key`, in a file that only its owner can read."""
        if not key.isprintable():
            raise OperatorError("the key holds a line break or an invisible character; copy it again")
        self._keys[f"{SECRETS}/{file}"] = block, key
        self._texts = _changed(self._texts, block, "api-key", f"file={quoted(f'{SECRETS}/{file}')}")

    def load(self) -> Config:
        """The settings as they would be."""
        texts = self._texts
        for block, key in self._keys.values():  # a new key is not in its file yet
            texts = _changed(texts, block, "api-key", quoted(key))
        return decode_config(self._data, texts)

    def save(self) -> list[Path]:
        changed = {file: f"{key}\n" for file, (_, key) in self._keys.items()}  # first: the settings name them
        changed |= {name: text for name, text in self._texts.items() if text != self._original[name]}
        for name, text in changed.items():
            path = self._data / name
            try:
                before = path.read_bytes() if path.exists() else None
                _write(path, text.encode())
            except OSError as error:
                self.undo()
                raise OperatorError(f"cannot write {path}: {error.strerror}") from None
            self._replaced[path] = before
        return list(self._replaced)

    def undo(self) -> None:
        """Put back what `save` replaced."""
        while self._replaced:
            path, before = self._replaced.popitem()
            path.unlink() if before is None else _write(path, before)


def settings_are_read_only(data: Path) -> bool:
    paths = (data, data / MAIN_FILE, data / RESEARCH_FILE)
    return any(is_read_only(path) for path in paths if path.exists())


def _changed(texts: Texts, block: str, name: str, value: str | None) -> Texts:
    """A research setting can stand in either file, with or without its block. It stays where it is."""
    homes: list[tuple[str, tuple[str, ...]]] = [(MAIN_FILE, (block, name))]
    if block == RESEARCH:
        homes = [(file, path) for file in (RESEARCH_FILE, MAIN_FILE) for path in ((name,), (block, name))]
    home = next(((file, path) for file, path in homes if has_setting(texts[file], path)), homes[0])
    texts = dict(texts)
    for file, path in homes:
        texts[file] = set_setting(texts[file], path, value if (file, path) == home else None)
    return texts


def _write(path: Path, content: bytes) -> None:
    """A settings file keeps its mode, and a link stays one."""
    is_key, path = path.parent.name == SECRETS, path.resolve()
    path.parent.mkdir(mode=0o700, exist_ok=True)
    write_at_once(path, content, 0o600 if is_key else path.stat().st_mode if path.exists() else 0o644)
