"""`4got plugin`: the commands that manage the plugins folder. A running instance follows by itself."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fourgot.config.load import data_folder, load_config
from fourgot.errors import OperatorError
from fourgot.messages.notices import Notice
from fourgot.messages.plugins import Catalogue, Change, Listing
from fourgot.service.logs import printable
from fourgot_cli.options import Data
from fourgot_cli.printing import print_line, print_table

if TYPE_CHECKING:
    from fourgot_plugins.registry.manager import Manager

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Grant what it asks for without asking.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an edited file, and keep that as .bak.")]


@app.command()
def search(words: Annotated[list[str] | None, typer.Argument()] = None, data: Data = None) -> None:
    """List the plugins in the registries: all, or those that have these words."""
    catalogue = _browse(_manager(data))
    found = [each for each in catalogue.listings if each.matches(" ".join(words or ()))]
    print_table([[each.name, each.version or "withdrawn", each.registry, each.description] for each in found])
    if not found:
        typer.echo("No plugin matches.")
    if catalogue.problems:
        raise typer.Exit(1)


@app.command("list")
def list_installed(data: Data = None) -> None:
    """List the plugins in the data folder, with their updates and withdrawals."""
    from fourgot_plugins.definition.files import plugin_files
    from fourgot_plugins.registry.lock import read_lock

    manager = _manager(data)
    installed = {each.name: each for each in _browse(manager).listings if each.installed}
    switches, rows = read_lock(manager.folder.path).switches, []
    for name, file in plugin_files(manager.folder.path).items():
        notes = ["switched off"] * (switches.get(name) is False)
        if each := installed.get(name):
            rows.append([name, each.installed, each.registry, "; ".join(notes + _notes(each))])
        else:
            rows.append([name, "-", "local", "; ".join([*notes, file.name])])
    print_table(rows)
    if not rows:
        typer.echo("There are none; `4got plugin search` shows what can be installed.")


@app.command()
def install(name: str, yes: Yes = False, force: Force = False, data: Data = None) -> None:
    """Show what a plugin asks for, and install it. With several registries, NAME may be REGISTRY/NAME."""
    from fourgot_plugins.registry.manager import find

    manager = _manager(data)
    catalogue = asyncio.run(manager.browse())
    listing = find(catalogue, name)
    if not listing.version:
        reason = (
            f"it was withdrawn: {listing.withdrawn}" if listing.withdrawn else "; ".join(catalogue.problems)
        )
        raise OperatorError(
            f"cannot install {name}: {reason or 'it is no longer offered, or needs a newer 4got'}"
        )
    if listing.installed and not listing.has_update and not listing.edited:
        print_line(f"{listing.name} {listing.installed} is already installed.")
    elif not _install(manager, listing, yes, force):
        raise typer.Exit(1)


@app.command()
def update(
    names: Annotated[list[str] | None, typer.Argument()] = None,
    yes: Yes = False,
    force: Force = False,
    data: Data = None,
) -> None:
    """Update these plugins, or all. One that wants more than it was granted asks again."""
    manager = _manager(data)
    catalogue = _browse(manager)
    installed = [each for each in catalogue.listings if each.installed]
    succeeded = not catalogue.problems
    for listing in [_installed(manager, catalogue, name) for name in names] if names else installed:
        if not listing.has_update:
            print_line(f"{listing.name} {listing.installed}: {'; '.join(['no update', *_notes(listing)])}")
            continue
        try:
            succeeded &= _install(manager, listing, yes, force)
        except OperatorError as error:
            _warn(str(error))
            succeeded = False
    if not installed:
        typer.echo("No plugin here came from a registry.")
    if not succeeded:
        raise typer.Exit(1)


@app.command()
def rollback(name: str, force: Force = False, data: Data = None) -> None:
    """Go back to the version, and the grants, from before the last update. It needs no registry."""
    manager = _manager(data)
    listing = _installed(manager, asyncio.run(manager.browse(offline=True)), name)
    if not listing.previous:
        raise OperatorError(f"{name} has no earlier version here")
    _apply(manager, Change("rollback", name, digest=listing.previous_digest, force=force))
    print_line(f"Rolled {name} back from {listing.installed} to {listing.previous}.")


@app.command()
def remove(name: str, data: Data = None) -> None:
    """Remove a plugin. A file that was written or edited here is kept as .bak."""
    manager = _manager(data)
    manager.folder.file(name)
    _apply(manager, Change("remove", name))
    print_line(f"Removed {name}.")


@app.command()
def enable(name: str, data: Data = None) -> None:
    """Switch a plugin on."""
    _switch(name, True, data)


@app.command()
def disable(name: str, data: Data = None) -> None:
    """Switch a plugin off, and keep its file."""
    _switch(name, False, data)


def _switch(name: str, on: bool, data: Path | None) -> None:
    settings = load_config(data_folder(data)).plugin.get(name)
    if settings and settings.enabled is (not on):
        raise OperatorError(f'`enabled` in the settings of plugin "{name}" decides this; change it there')
    _apply(_manager(data), Change("on" if on else "off", name))
    print_line(f"Switched {name} {'on' if on else 'off'}.")


def _install(manager: "Manager", listing: Listing, yes: bool, force: bool) -> bool:
    from fourgot_plugins.registry.folder import edited_message

    if listing.edited and not force:
        raise OperatorError(edited_message(listing.name))
    print_line(
        f"{listing.name} {listing.version}, in {listing.language}, from the registry {listing.registry}"
    )
    if listing.description:
        print_line(f"  {listing.description}")
    if asked := listing.new_permissions if listing.installed else listing.permissions:
        print_line(f"{'Unlike before, it' if listing.installed else 'It'} {in_words(asked)}.")
        if not yes and not _confirm("Update it?" if listing.installed else "Install it?"):
            print_line(f"{listing.name} was not {'updated' if listing.installed else 'installed'}.")
            return False
    _apply(manager, Change("install", listing.name, listing.registry, listing.digest, force))
    if listing.installed:
        print_line(f"Updated {listing.name} from {listing.installed} to {listing.version}.")
        return True
    print_line(f"Installed {listing.name}. A running instance loads it within a few seconds.")
    for line in listing.settings and ["Its settings:", *(f"  {setting}" for setting in listing.settings)]:
        print_line(line)
    if listing.example:
        print_line(f"It will run once 4got.kdl has this, and you have reloaded: {listing.example}")
    return True


def in_words(permissions: list[Notice]) -> str:
    from fourgot_gateway.notices import word

    return "; ".join(map(word, permissions))


def _confirm(question: str) -> bool:
    try:
        return typer.confirm(question)
    except typer.Abort:
        typer.echo("\nThere was no answer; --yes agrees without asking.", err=True)
        return False


def _installed(manager: "Manager", catalogue: Catalogue, name: str) -> Listing:
    file = manager.folder.file(name)
    if listing := next((each for each in catalogue.listings if each.installed and each.name == name), None):
        return listing
    raise OperatorError(f"{file.name} did not come from a registry")


def _notes(listing: Listing) -> list[str]:
    notes = {
        f"withdrawn: {listing.withdrawn}": listing.withdrawn,
        "edited": listing.edited,
        f"{listing.version} is available": listing.has_update,
    }
    return [note for note, applies in notes.items() if applies]


def _manager(data: Path | None) -> "Manager":
    from fourgot_plugins.registry.manager import Manager

    folder = data_folder(data)
    return Manager(folder, load_config(folder))


def _browse(manager: "Manager") -> Catalogue:
    catalogue = asyncio.run(manager.browse())
    for problem in catalogue.problems:
        _warn(problem)
    return catalogue


def _apply(manager: "Manager", change: Change) -> None:
    if aside := asyncio.run(manager.apply(change)):
        print_line(f"Your file is kept as {aside}")


def _warn(problem: str) -> None:
    typer.secho(f"4got: {printable(problem)}", fg="yellow", err=True)
