"""`4got plugin index`: making a folder of plugins a registry."""

from pathlib import Path

from msgspec.structs import replace

from fourgot.config import Config
from fourgot.config.plugins import PluginSettings
from fourgot.errors import OperatorError
from fourgot.files import write_at_once
from fourgot_plugins.definition.files import LANGUAGES, plugin_files
from fourgot_plugins.errors import PluginError
from fourgot_plugins.hooks.program import Backend, Program
from fourgot_plugins.registry.index import (
    API,
    INDEX,
    PLUGIN_NAME,
    PLUGIN_NAME_RULE,
    Entry,
    Index,
    Release,
    parse_index,
    sha256,
    to_file,
)


async def write_index(folder: Path) -> Index:
    """Earlier versions stay listed, without a file, so that they can still be withdrawn."""
    if not (files := plugin_files(folder)):
        raise OperatorError(f"{folder} holds no file that ends in one of {', '.join(LANGUAGES)}")
    try:
        index = parse_index((folder / INDEX).read_bytes()) if (folder / INDEX).exists() else Index({})
        for entry in index.plugins.values():
            entry.versions = [replace(release, file="") for release in entry.versions]
        for name, file in files.items():
            entry = await _describe(file)
            if before := index.plugins.get(name):
                entry.versions = _after(before.versions, entry.versions[0])
            index.plugins[name] = entry
        parse_index(to_file(index))  # so that nothing is published which cannot be read
        write_at_once(folder / INDEX, to_file(index))
    except OSError as error:
        raise OperatorError(f"{error.filename}: {error.strerror}") from None
    except PluginError as error:
        raise OperatorError(f"{error}; the index was not written") from None
    return index


async def _describe(file: Path) -> Entry:
    """It loads the plugin in the sandbox, with no settings and no fetching."""
    if not PLUGIN_NAME.fullmatch(file.stem):
        raise PluginError(f"{file.name}: {PLUGIN_NAME_RULE}")
    program = Program(file, Config(plugin={file.stem: PluginSettings(http_get=False)}), None, Backend())
    try:
        await program.start()
    finally:
        await program.release()
    about, digest = program.manifest, sha256(file.read_bytes())
    if about.warnings:
        raise PluginError(f"{file.name}: {'; '.join(about.warnings)}")
    release = Release(about.version or digest[:8], digest, API, program.permissions, file.name)
    return Entry(title=about.name, description=about.description, settings=about.settings, versions=[release])


def _after(earlier: list[Release], release: Release) -> list[Release]:
    withdrawn = next((each.withdrawn for each in earlier if each.sha256 == release.sha256), "")
    others = [each for each in earlier if each.sha256 != release.sha256]
    if any(each.version == release.version for each in others):  # changed, but not renumbered
        release = replace(release, version=f"{release.version}+{release.sha256[:8]}")
    return [*others, replace(release, withdrawn=withdrawn)]
