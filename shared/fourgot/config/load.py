"""The data folder and the configuration in it."""

import os
import shutil
import sys
from pathlib import Path

from kdl.types import Node

from fourgot.config.decode import Entry, decode_section, settings_of
from fourgot.config.engines import EngineSettings
from fourgot.config.fetch import FetchSettings
from fourgot.config.local_models import LocalModelSettings
from fourgot.config.oracles import OracleSettings
from fourgot.config.plugins import PluginSettings, SandboxSettings
from fourgot.config.preferences import LensSettings, PreferenceSettings
from fourgot.config.research import ResearchSettings
from fourgot.config.search import SearchSettings
from fourgot.config.server import ServerSettings
from fourgot.config.syntax import read_nodes
from fourgot.config.values import Secret, Section
from fourgot.errors import OperatorError

DEFAULTS = Path(__file__).parent.parent / "defaults"


class Config(Section, frozen=True):
    server: ServerSettings = ServerSettings()
    search: SearchSettings = SearchSettings()
    engine: dict[str, EngineSettings] = {}
    oracle: dict[str, OracleSettings] = {}
    lens: dict[str, LensSettings] = {}
    preferences: PreferenceSettings = PreferenceSettings()
    fetch: FetchSettings = FetchSettings()
    plugins: SandboxSettings = SandboxSettings()
    plugin: dict[str, PluginSettings] = {}
    ai_research: ResearchSettings = ResearchSettings()
    local_models: LocalModelSettings = LocalModelSettings()


def existing_data_folder(given: Path | None = None) -> Path:
    """For commands that make sense only for an instance that has been set up."""
    folder = _named_folder(given)
    if not any((folder / name).exists() for name in ("4got.kdl", "ai-research.kdl", "state")):
        raise OperatorError(f"{folder} is not a 4got data folder; name yours with --data or FOURGOT_DATA")
    return folder


def data_folder(given: Path | None = None) -> Path:
    """The data folder, created from the packaged defaults if it is missing."""
    folder = _named_folder(given)
    if not folder.is_dir():
        try:
            shutil.copytree(DEFAULTS, folder, copy_function=shutil.copyfile)
        except OSError as error:
            raise OperatorError(f"cannot create the data folder {folder}: {error.strerror}") from None
        print(f"Created the data folder {folder}.", file=sys.stderr)  # it may be the wrong one
    return folder


def load_config(data: Path) -> Config:
    return decode_config({data / name: read_nodes(data / name) for name in ("4got.kdl", "ai-research.kdl")})


def decode_config(files: dict[Path, list[Node]]) -> Config:
    entries = []
    for file, nodes in files.items():
        for node in nodes:
            entry = Entry(node, file, node.name)
            for_research = file.stem == "ai-research" and entry.name != "ai-research"
            if for_research and entry.name in settings_of(Config):
                raise entry.error("belongs in 4got.kdl")
            # Research settings may stand without their block, in either file.
            bare = for_research or entry.name in settings_of(ResearchSettings)
            entries.append(Entry(Node("ai-research", nodes=[node]), file, "ai-research") if bare else entry)
    return decode_section(Config, entries)


def redis_url(config: Config) -> str | None:
    return _from_environment("FOURGOT_REDIS_URL", config.server.redis_url)


def database_url(config: Config, data: Path) -> str:
    configured = _from_environment("FOURGOT_DATABASE_URL", config.server.database_url)
    return configured or f"sqlite:///{data / 'state' / '4got.db'}"


def _named_folder(given: Path | None) -> Path:
    return (given or Path(os.environ.get("FOURGOT_DATA") or "data")).absolute()


def _from_environment(name: str, otherwise: Secret | None) -> str | None:
    secret = Secret(env=name) if os.environ.get(name) else otherwise
    return secret.reveal() if secret else None
