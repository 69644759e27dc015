"""What `4got plugin new` and `4got plugin test` do."""

import re
import shutil
from pathlib import Path

from msgspec.structs import replace

from fourgot.config.load import DEFAULTS, Config
from fourgot.config.plugins import PluginSettings
from fourgot.errors import OperatorError
from fourgot.guarded import GuardedClient
from fourgot_plugins.chain import Chain
from fourgot_plugins.trial import NO_HOOKS, Trial

TEMPLATE = Path(__file__).parent / "lua" / "template.lua"
TYPES = Path("plugins/types/4got.lua")


def create_plugin(data: Path, name: str) -> Path:
    name = name.removesuffix(".lua")
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise OperatorError("a plugin's name is up to 64 letters, digits, _ and -")
    file = data / "plugins" / f"{name}.lua"
    try:
        (data / TYPES).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(DEFAULTS / TYPES, data / TYPES)
        with file.open("x", encoding="utf-8") as new:
            new.write(TEMPLATE.read_text().replace("NAME", name))
    except OSError as error:
        raise OperatorError(f"cannot create {file}: {error.strerror}") from None
    return file


async def try_plugin(file: Path, config: Config, trial: Trial) -> tuple[list[str], str]:
    """A report on what the hooks changed, and what went wrong if anything did. It runs even if it is off."""
    id, wait = file.stem, config.plugins.wait_seconds
    settings = replace(config.plugin.get(id, PluginSettings()), enabled=True)
    async with GuardedClient(config.fetch) as client, Chain(client) as chain:
        await chain.load({id: file}, replace(config, plugin={id: settings}))
        try:
            report = await trial.run(chain, wait)
        except TimeoutError:
            return [], f"{file.name}: took more than the {wait:g} s that a search waits"
        info = chain.plugins[id].info
        if info.error or not info.hooks:
            return report, info.error or f"{file.name}: does nothing; {NO_HOOKS}"
        return [*report, f"{info.calls} calls, {info.seconds * 1000:.1f} ms in Lua"], ""
