"""`4got backup` and `4got restore`: the data folder and the database, in one file."""

import asyncio
import errno
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from gzip import BadGzipFile
from pathlib import Path
from typing import Annotated

import typer

from fourgot.config.load import data_folder, database_url, existing_data_folder, load_despite_mistakes
from fourgot.errors import OperatorError
from fourgot.files import MEGABYTE
from fourgot_cli.folder_lock import lock_folder
from fourgot_cli.options import Data

app = typer.Typer()

# In the archive. The database is SQLite, whichever kind the instance uses.
FILES, DATABASE = "data", "4got.db"
NOT_BACKED_UP = ("state", ".git")
MAX_MEMBERS = 100_000


@app.command()
def backup(file: Path, data: Data = None) -> None:
    """Write the settings, plugins and database to FILE. 4got may be running."""
    folder = existing_data_folder(data)
    if file.exists():
        raise OperatorError(f"{file} exists; choose another name")
    if not file.parent.is_dir():
        raise OperatorError(f"there is no folder {file.parent}")
    with _explaining_failure("back up"):
        _write_backup(folder, database_url(load_despite_mistakes(folder), folder), file)
    print(f"Wrote {file}. It holds keys and people's research, so keep it private.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    yes: Annotated[bool, typer.Option("--yes", help="Replace what is there without asking.")] = False,
    data: Data = None,
) -> None:
    """Put back what `4got backup` wrote. Stop 4got first."""
    with _explaining_failure("restore"), tempfile.TemporaryDirectory() as temporary:
        unpacked = Path(temporary)
        _unpack(file, unpacked)
        folder = data_folder(data)
        lock_folder(folder)
        url = database_url(load_despite_mistakes(unpacked / FILES), folder)
        if (place := asyncio.run(_place_if_used(url))) and not yes:
            typer.confirm(f"Replace the settings in {folder}, and all that {place} holds?", abort=True)
        previous = folder / "state" / f"before-restore-{datetime.now():%Y%m%d-%H%M%S-%f}.tar.gz"
        previous.parent.mkdir(mode=0o700, exist_ok=True)
        _write_backup(folder, url, previous)
        asyncio.run(_restore(f"sqlite:///{unpacked / DATABASE}", url))
        _replace_files(folder, unpacked / FILES)
    print(f"Restored {folder}. What it held before is in {previous}.")


def _write_backup(folder: Path, url: str, file: Path) -> None:
    # Beside the target, so that the finished file can be renamed into place.
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as temporary:
        database, archive = Path(temporary) / DATABASE, Path(temporary) / "archive"
        asyncio.run(_copy(url, f"sqlite:///{database}"))
        archive.touch(mode=0o600)
        with tarfile.open(archive, "w:gz", compresslevel=6, dereference=True) as tar:
            tar.add(database, DATABASE)
            tar.add(folder, FILES, recursive=False)
            for path in sorted(folder.iterdir()):
                if path.name not in NOT_BACKED_UP and not path.samefile(temporary):
                    tar.add(path, f"{FILES}/{path.name}")
        archive.replace(file)


def _unpack(file: Path, into: Path) -> None:
    not_ours = OperatorError(f"{file} is not a whole backup that `4got backup` wrote")
    try:
        with tarfile.open(file) as tar:
            members = tar.getmembers()
            if (
                len(members) > MAX_MEMBERS
                or sum(each.size for each in members) > shutil.disk_usage(into).free
            ):
                raise OperatorError(f"{file} is too large to unpack in {into.parent}; set TMPDIR")
            while tar.fileobj.read(MEGABYTE):  # gzip's checksum is at the end, past where tarfile stops
                pass
            tar.extractall(into, filter="data")
    except (tarfile.TarError, BadGzipFile, EOFError, zlib.error):
        raise not_ours from None
    if not ((into / DATABASE).is_file() and (into / FILES).is_dir()):
        raise not_ours


def _replace_files(folder: Path, files: Path) -> None:
    """Only what 4got reads is removed: the folder may hold other things of the operator's."""
    shutil.rmtree(folder / "plugins", ignore_errors=True)
    for name in ("4got.kdl", "ai-research.kdl", "metaprompt.md"):
        (folder / name).unlink(missing_ok=True)
    mode = folder.stat().st_mode
    shutil.copytree(files, folder, dirs_exist_ok=True)
    folder.chmod(mode)


async def _copy(source_url: str, target_url: str) -> None:
    from fourgot.store import Database
    from fourgot.store.transfer import copy_database

    async with Database(source_url) as source, Database(target_url) as target:
        await copy_database(source, target)


async def _restore(backup_url: str, target_url: str) -> None:
    from fourgot.store import Database
    from fourgot.store.transfer import restore_database

    async with Database(backup_url) as backup, Database(target_url) as target:
        await restore_database(backup, target)


async def _place_if_used(url: str) -> str | None:
    from fourgot.store import Database
    from fourgot.store.people import People
    from fourgot.store.runs import Runs

    async with Database(url) as database:
        is_used = await People(database).all() or await Runs(database).recent(limit=1)
    return database.place if is_used else None


@contextmanager
def _explaining_failure(action: str) -> Iterator[None]:
    from fourgot.store.database import DISK_FULL, StoreError

    try:
        yield
    except (StoreError, OSError) as error:
        cause = DISK_FULL if getattr(error, "errno", None) == errno.ENOSPC else error
        raise OperatorError(f"cannot {action}: {cause}") from None
