"""What `4got plugin new` and `4got plugin test` do."""

import shutil
from pathlib import Path

from msgspec.structs import replace

from fourgot.config.load import DEFAULTS, Config
from fourgot.config.plugins import PluginSettings
from fourgot.errors import OperatorError
from fourgot_plugins.files import LANGUAGES, plugin_files
from fourgot_plugins.loading import load_chain
from fourgot_plugins.registry.index import PLUGIN_NAME, PLUGIN_NAME_RULE
from fourgot_plugins.trial import FAILED, Trial

TEMPLATES = Path(__file__).parent / "templates"
SUFFIXES = {
    word: suffix for suffix, language in LANGUAGES.items() for word in (language.name.lower(), suffix[1:])
}


def create_plugin(data: Path, name: str, language: str = "") -> Path:
    """The new file; for WASM, the folder of a project that builds one."""
    suffix = ".lua"
    if Path(name).suffix.lower() in LANGUAGES:
        name, suffix = name.rpartition(".")[0], Path(name).suffix.lower()
    if language and language.lower() not in SUFFIXES:
        raise OperatorError(
            f'there is no language "{language}"; choose from lua, typescript, javascript, wasm'
        )
    suffix = SUFFIXES.get(language.lower(), suffix)
    if not PLUGIN_NAME.fullmatch(name):
        raise OperatorError(PLUGIN_NAME_RULE)
    folder = data / "plugins"
    created = folder / (name if suffix == ".wasm" else f"{name}{suffix}")
    if existing := plugin_files(folder).get(name):
        raise OperatorError(f"cannot create {existing}: File exists")
    try:
        shutil.copytree(
            DEFAULTS / "plugins/types", folder / "types", copy_function=shutil.copyfile, dirs_exist_ok=True
        )
        if suffix == ".wasm":
            created.mkdir()
            for template in (TEMPLATES / "wasm").iterdir():
                _fill(template, created / template.name, name)
        else:
            _fill(TEMPLATES / f"plugin{suffix}", created, name)
    except OSError as error:
        raise OperatorError(f"cannot create {created}: {error.strerror}") from None
    return created


def _fill(template: Path, file: Path, name: str) -> None:
    with file.open("x", encoding="utf-8") as new:
        new.write(template.read_text(encoding="utf-8").replace("NAME", name))


async def try_plugin(file: Path, config: Config, trial: Trial) -> tuple[list[str], str]:
    """A report on what the hooks did, and what went wrong if anything did. It runs even if it is off."""
    id, wait = file.stem, config.plugins.wait_seconds
    settings = replace(config.plugin.get(id, PluginSettings()), enabled=True)
    async with load_chain({id: file}, replace(config, plugin={id: settings})) as chain:
        try:
            report = await trial.run(chain, wait)
        except TimeoutError:
            return [], f"{file.name}: took more than the {wait:g} s that a search waits"
        plugin = chain.plugins[id]
        info = plugin.describe()
    failure = next((line.strip() for line in report if line.strip().startswith(FAILED)), "")
    report = [*(f"warning: {warning}" for warning in plugin.warnings), *report]
    if info.error or not info.hooks:
        return report, info.error or f"{file.name}: has no hook to try"
    calls = f"{info.calls} call{'s' * (info.calls != 1)}"
    report.append(f"{calls}, {info.seconds * 1000:.1f} ms in {LANGUAGES[file.suffix.lower()].name}")
    return report, failure and f"{file.name}: {failure}"
