"""What `4got plugin new` does."""

import shutil
from pathlib import Path

from fourgot.config.load import DEFAULTS
from fourgot.errors import OperatorError
from fourgot_plugins.definition.files import LANGUAGES, plugin_files
from fourgot_plugins.registry.index import PLUGIN_NAME, PLUGIN_NAME_RULE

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
