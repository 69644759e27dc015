"""The settings files, changed in memory and then saved together."""

import tempfile
from pathlib import Path

from fourgot.config import Config
from fourgot.config.edit import has_setting, quoted, set_setting
from fourgot.config.load import decode_config
from fourgot.errors import OperatorError

MAIN, RESEARCH = "4got.kdl", "ai-research.kdl"
KEY_FILE = "secrets/model-key"


class SettingsFiles:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._before = {name: self._read(name) for name in (MAIN, RESEARCH)}
        self._texts = dict(self._before)
        self._key = ""

    def set(self, block: str, name: str, value: str | None) -> None:
        self._texts[MAIN] = set_setting(self._texts[MAIN], (block, name), value and quoted(value))

    def set_research(self, name: str, value: str | None) -> None:
        self._texts = _with_research(self._texts, name, value and quoted(value))

    def set_key(self, key: str) -> None:
        if not key.isprintable():
            raise OperatorError("the key holds a line break or an invisible character; copy it again")
        self._key = key
        self._texts = _with_research(self._texts, "api-key", f"file={quoted(KEY_FILE)}")

    def load(self) -> Config:
        """The settings as they would be. Raises OperatorError for a mistake."""
        # A new key is not in its file yet.
        texts = _with_research(self._texts, "api-key", quoted(self._key)) if self._key else self._texts
        try:
            return decode_config(self._data, texts)
        except OperatorError as error:
            raise OperatorError(f"nothing was saved: {error}") from None

    def save(self) -> list[Path]:
        changed = {KEY_FILE: self._key + "\n"} if self._key else {}  # first, since the settings name it
        changed |= {name: text for name, text in self._texts.items() if text != self._before[name]}
        for name, text in changed.items():
            try:
                _write(self._data / name, text)
            except OSError as error:
                raise OperatorError(f"cannot write {self._data / name}: {error.strerror}") from None
        return [self._data / name for name in changed]

    def _read(self, name: str) -> str:
        path = self._data / name
        return path.read_bytes().decode("utf-8-sig") if path.exists() else ""


def _with_research(texts: dict[str, str], name: str, value: str | None) -> dict[str, str]:
    """Such a setting can stand in either file, with or without its block. It stays where it is."""
    homes = [(file, path) for file in (RESEARCH, MAIN) for path in ((name,), ("ai-research", name))]
    home = next(((file, path) for file, path in homes if has_setting(texts[file], path)), homes[0])
    texts = dict(texts)
    for file, path in homes:
        texts[file] = set_setting(texts[file], path, value if (file, path) == home else None)
    return texts


def _write(path: Path, text: str) -> None:
    """Whole or not at all. A file keeps its mode, and a key is for its owner alone."""
    is_key = path.match(KEY_FILE)
    path = path.resolve()
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", suffix="~", delete=False) as new:
        new.write(text.encode())
    if not is_key:
        Path(new.name).chmod(path.stat().st_mode if path.exists() else 0o644)
    Path(new.name).replace(path)
