"""The lock file: where each installed plugin came from, its hash and its grants."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct, json

from fourgot.errors import OperatorError
from fourgot_plugins.registry.index import Release, sha256

LOCK = "plugins.lock"

Stamp = tuple[int, int] | None


class Installed(Struct, frozen=True):
    registry: str
    source: str  # the registry's address or folder at the time
    release: Release  # its permissions are the grants


class Lock(Struct):
    """A version is recorded before its file is put in place. The file's hash says which one is installed."""

    plugins: dict[str, list[Installed]] = {}  # the last two versions, the latest first
    switches: dict[str, bool] = {}  # turned on or off by a command or in the admin panel

    def installed(self, file: Path) -> Installed | None:
        """An edited file keeps the grants of the version that was installed last."""
        return self.unedited(file) or next(iter(self.plugins.get(file.stem, ())), None)

    def unedited(self, file: Path) -> Installed | None:
        if records := self.plugins.get(file.stem):
            with suppress(OSError):
                digest = sha256(file.read_bytes())
                return next((record for record in records if record.release.sha256 == digest), None)
        return None

    def previous(self, file: Path) -> Installed | None:
        installed = self.installed(file)
        return next((record for record in self.plugins.get(file.stem, ()) if record != installed), None)


def read_lock(folder: Path) -> Lock:
    file = folder / LOCK
    try:
        return json.decode(file.read_text(encoding="utf-8-sig"), type=Lock)
    except FileNotFoundError:
        return Lock()
    except OSError as error:
        raise OperatorError(f"{file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        fix = "restore it, or delete it with the plugins that it lists and install those again"
        raise OperatorError(f"{file}: is damaged ({error}); {fix}") from None


def lock_stamp(folder: Path) -> Stamp:
    """It differs after every change."""
    try:
        status = (folder / LOCK).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
