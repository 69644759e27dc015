"""Browsing the registries and installing from them, for the commands and the admin panel alike."""

import asyncio
from pathlib import Path

from fourgot.config import Config
from fourgot.config.decode import suggest
from fourgot.errors import OperatorError
from fourgot.messages.plugins import Catalogue, Change, Listing
from fourgot_plugins.definition import settings
from fourgot_plugins.definition.files import plugin_files
from fourgot_plugins.definition.manifest import Setting
from fourgot_plugins.registry.folder import PluginFolder
from fourgot_plugins.registry.index import Entry, Index
from fourgot_plugins.registry.lock import Installed, Lock, read_lock
from fourgot_plugins.registry.sources import Registry, registries


class Manager:
    """Each method raises OperatorError."""

    def __init__(self, data: Path, config: Config) -> None:
        self.folder = PluginFolder(data / "plugins")
        self._registries = {registry.name: registry for registry in registries(data, config)}

    async def browse(self, offline: bool = False) -> Catalogue:
        """What the registries offer and what came from them. One that cannot be read hides no other."""
        catalogue = Catalogue(read_only=self.folder.is_read_only)

        async def read(registry: Registry) -> Index:
            try:
                return await registry.index()
            except OperatorError as error:
                catalogue.problems.append(str(error))
                return Index({})

        asked = [] if offline else list(self._registries.values())
        entries: dict[tuple[str, str], Entry | None] = {
            (name, registry.name): entry
            for registry, index in zip(asked, await asyncio.gather(*map(read, asked)), strict=True)
            for name, entry in index.plugins.items()
        }
        lock, files = read_lock(self.folder.path), plugin_files(self.folder.path)
        for name, file in files.items():
            if installed := lock.installed(file):
                entries.setdefault((name, installed.registry), None)
        for name, registry in sorted(entries):
            catalogue.listings.append(
                _listing(name, registry, entries[name, registry], files.get(name), lock)
            )
        return catalogue

    async def apply(self, change: Change) -> Path | None:
        """Where an edited file was put aside, if one was. Doing the same again changes nothing."""
        folder, name = self.folder, change.name
        match change.action:
            case "install":
                record, content = await self._download(change)
                return await asyncio.to_thread(folder.install, name, record, content, change.force)
            case "rollback":
                return await asyncio.to_thread(folder.roll_back, name, change.digest, change.force)
            case "remove":
                return await asyncio.to_thread(folder.remove, name)
        await asyncio.to_thread(folder.switch, name, change.action == "on")
        return None

    async def _download(self, change: Change) -> tuple[Installed, bytes]:
        if not (registry := self._registries.get(change.registry)):
            raise OperatorError(f'there is no registry "{change.registry}"')
        entry = (await registry.index()).plugins.get(change.name)
        release = entry and entry.newest
        if not release or release.digest != change.digest:
            raise OperatorError(f"{change.name} has changed in the registry since it was shown; look again")
        return Installed(registry.name, registry.source, release), await registry.download(release)


def find(catalogue: Catalogue, wanted: str) -> Listing:
    """`wanted` is NAME, or REGISTRY/NAME. Of several, the one that is installed is meant."""
    registry, _, name = wanted.rpartition("/")
    found = [
        each
        for each in catalogue.listings
        if each.name.lower() == name.lower() and registry in ("", each.registry)
    ]
    found = [each for each in found if each.installed] or found
    if not found:
        names = [f"{each.registry}/{each.name}" if registry else each.name for each in catalogue.listings]
        hint = "; ".join(catalogue.problems) or suggest(wanted, names[:1000])
        raise OperatorError(f'no registry offers "{wanted}"; {hint}')
    if len(found) > 1:
        choices = " or ".join(f"{each.registry}/{each.name}" for each in found)
        raise OperatorError(f"several registries offer {name}; name one: {choices}")
    return found[0]


def _listing(name: str, registry: str, entry: Entry | None, file: Path | None, lock: Lock) -> Listing:
    listing = Listing(name, registry, edited=bool(file and not lock.unedited(file)))
    newest = entry.newest if entry else None
    if entry:
        listing.title, listing.description = entry.title, entry.description
        listing.settings = [_in_words(key, setting) for key, setting in entry.settings.items()]
        if required := {key: setting for key, setting in entry.settings.items() if setting.required}:
            listing.example = settings.example(name, required)
        listing.withdrawn = "" if newest else entry.versions[-1].withdrawn
    if newest:
        listing.version, listing.digest, listing.language = (
            newest.version,
            newest.digest,
            newest.language.name,
        )
        listing.permissions = newest.permissions.explained()
    installed = lock.installed(file) if file else None
    if file and installed and installed.registry == registry:
        release = installed.release
        listing.installed = release.version
        versions = entry.versions if entry else []
        listing.withdrawn = next(
            (v.withdrawn for v in versions if v.sha256 == release.sha256 and v.withdrawn), ""
        )
        if previous := lock.previous(file):
            listing.previous, listing.previous_digest = previous.release.version, previous.release.digest
        if newest and newest.digest != release.digest:
            listing.has_update = True
            listing.new_permissions = newest.permissions.beyond(release.permissions).explained()
    return listing


def _in_words(key: str, setting: Setting) -> str:
    notes = [setting.type, *["required"] * setting.required]
    if setting.default is not None:
        notes.append(f"by default {settings.as_written(setting.default)}"[:200])
    return f"{key} ({', '.join(notes)}): {setting.description}".removesuffix(": ")
