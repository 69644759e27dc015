"""The settings files, changed in memory and then saved together."""

import shutil
import tempfile
from pathlib import Path

from fourgot.config import Config
from fourgot.config.edit import has_setting, quoted, set_setting
from fourgot.config.load import load_config
from fourgot.errors import OperatorError

MAIN, RESEARCH = "4got.kdl", "ai-research.kdl"
KEY_FILE = "secrets/model-key"


class SettingsFiles:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._before = {name: self._read(name) for name in (MAIN, RESEARCH)}
        self._texts = dict(self._before)

    def set(self, block: str, name: str, value: str | None) -> None:
        self._texts[MAIN] = set_setting(self._texts[MAIN], (block, name), value and quoted(value))

    def set_research(self, name: str, value: str | None) -> None:
        self._set_research(name, value and quoted(value))

    def set_key(self, key: str) -> None:
        self._texts[KEY_FILE] = key + "\n"
        self._set_research("api-key", f"file={quoted(KEY_FILE)}")

    def load(self) -> Config:
        """The settings as they would be. Raises OperatorError for a mistake."""
        with tempfile.TemporaryDirectory() as folder:
            trial = Path(folder) / self._data.name
            # Settings can name other files in the folder.
            shutil.copytree(self._data, trial, ignore=shutil.ignore_patterns("state", ".git"), symlinks=False)
            for name, text in self._texts.items():
                _write(trial / name, text)
            try:
                return load_config(trial)
            except OperatorError as error:
                mistake = str(error).replace(str(trial), str(self._data))
                raise OperatorError(f"nothing was saved: {mistake}") from None

    def save(self) -> list[Path]:
        changed = [name for name in reversed(self._texts) if self._texts[name] != self._before.get(name)]
        for name in changed:
            try:
                _write(self._data / name, self._texts[name])
            except OSError as error:
                raise OperatorError(f"cannot write {self._data / name}: {error.strerror}") from None
        return [self._data / name for name in changed]

    def _set_research(self, name: str, value: str | None) -> None:
        """Such a setting can stand in either file, with or without its block. It stays where it is."""
        homes = [(file, path) for file in (RESEARCH, MAIN) for path in ((name,), ("ai-research", name))]
        home = next(((file, path) for file, path in homes if has_setting(self._texts[file], path)), homes[0])
        for file, path in homes:
            self._texts[file] = set_setting(self._texts[file], path, value if (file, path) == home else None)

    def _read(self, name: str) -> str:
        path = self._data / name
        return path.read_bytes().decode("utf-8-sig") if path.exists() else ""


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
