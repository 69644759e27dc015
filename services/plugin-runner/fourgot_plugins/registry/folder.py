"""Changing the plugins folder. A change takes effect with one rename, so it cannot be left half done."""

import fcntl
import itertools
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fourgot.config.decode import suggest
from fourgot.config.plugins import REMOVED
from fourgot.errors import OperatorError
from fourgot.files import is_read_only, write_at_once
from fourgot_plugins.definition.files import MAX_PLUGINS, plugin_files
from fourgot_plugins.registry.index import sha256, to_file
from fourgot_plugins.registry.lock import LOCK, Installed, Lock, read_lock

COPIES = ".versions"  # of the versions in the lock file, by hash, for a rollback
WAIT_SECONDS = 5


class PluginFolder:
    """Each method raises OperatorError. Those that return a path have put an edited file aside there."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def is_read_only(self) -> bool:
        return is_read_only(self.path if self.path.exists() else self.path.parent)

    def file(self, name: str) -> Path:
        files = plugin_files(self.path)
        if name not in files:
            hint = suggest(name, files) if files else "there are none"
            raise OperatorError(f'no plugin "{name}" is installed; {hint}')
        return files[name]

    def install(self, name: str, record: Installed, content: bytes, force: bool) -> Path | None:
        with self._changing() as lock:
            return self._put(lock, name, record, content, force)

    def roll_back(self, name: str, digest: str, force: bool) -> Path | None:
        """To the version with that digest, unless it is already the one installed."""
        with self._changing() as lock:
            record = next((r for r in lock.plugins.get(name, ()) if r.release.digest == digest), None)
            copy = record and self.path / COPIES / record.release.sha256
            if not (record and copy and copy.exists() and sha256(content := copy.read_bytes()) == copy.name):
                raise OperatorError(f"no sound copy of that version of {name} has been kept")
            return self._put(lock, name, record, content, force)

    def remove(self, name: str) -> Path | None:
        with self._changing() as lock:
            file, aside = plugin_files(self.path).get(name), None
            if file:
                aside = None if lock.unedited(file) else _keep_copy(file)
                (self.path / REMOVED).mkdir(exist_ok=True)
                (self.path / REMOVED / name).touch()
                file.unlink()
            lock.plugins.pop(name, None)
            lock.switches.pop(name, None)
            return aside

    def switch(self, name: str, on: bool) -> None:
        with self._changing() as lock:
            lock.switches[self.file(name).stem] = on

    def _put(self, lock: Lock, name: str, record: Installed, content: bytes, force: bool) -> Path | None:
        files, target = plugin_files(self.path), self.path / f"{name}{record.release.suffix}"
        if twin := next((other for other in files if other != name and other.lower() == name.lower()), None):
            raise OperatorError(f"{files[twin]} has the same name but for its capitals; remove it first")
        old = files.get(name)
        if not old and len(files) >= MAX_PLUGINS:
            raise OperatorError(f"{self.path} already holds {MAX_PLUGINS} plugins, which is the limit")
        is_edited = old and not lock.unedited(old) and old.read_bytes() != content
        if is_edited and not force:
            raise OperatorError(edited_message(name))
        before = old and lock.installed(old)
        if before != record:
            lock.plugins[name] = [record, before] if before else [record]
        if not before:
            lock.switches[name] = True  # even if it is off by default: the operator has just asked for it
        (self.path / COPIES).mkdir(exist_ok=True)
        write_at_once(self.path / COPIES / record.release.sha256, content)
        aside = _keep_copy(old) if old and is_edited else None
        write_at_once(self.path / LOCK, to_file(lock))
        write_at_once(target, content)
        if old and not old.samefile(target):
            old.unlink()
        return aside

    @contextmanager
    def _changing(self) -> Iterator[Lock]:
        """The lock file, for one process at a time. It is written last, which tells the runners to look."""
        if self.is_read_only:
            raise OperatorError(f"cannot change {self.path}: it is read-only")
        try:
            self.path.mkdir(exist_ok=True)
            with _exclusive(self.path):
                lock = read_lock(self.path)
                yield lock
                write_at_once(self.path / LOCK, to_file(lock))
                kept = {record.release.sha256 for records in lock.plugins.values() for record in records}
                for copy in self.path.glob(f"{COPIES}/*"):
                    if copy.name not in kept:
                        copy.unlink()
        except OSError as error:
            raise OperatorError(f"cannot change {self.path}: {error.strerror}") from None


def edited_message(name: str) -> str:
    return (
        f"{name} was written or edited here, so it was left as it is; "
        "--force replaces it, and keeps your file beside it as .bak"
    )


def _keep_copy(file: Path) -> Path:
    names = (file.with_name(f"{file.name}.bak{number or ''}") for number in itertools.count())
    return shutil.copyfile(file, next(name for name in names if not name.exists()))


@contextmanager
def _exclusive(folder: Path) -> Iterator[None]:
    descriptor, until = os.open(folder, os.O_RDONLY), time.monotonic() + WAIT_SECONDS
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > until:
                    raise OperatorError(f"another program is changing {folder}; try again") from None
                time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)
