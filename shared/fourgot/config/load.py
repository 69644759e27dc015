"""The data folder and the configuration in it."""

import dataclasses
import os
import re
import secrets
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from msgspec.structs import force_setattr, replace

from fourgot.config.decode import Entry, decode_section, mentioned, settings_of
from fourgot.config.edit import places
from fourgot.config.engines import EngineSettings
from fourgot.config.fetch import FetchSettings
from fourgot.config.local_models import LocalModelSettings
from fourgot.config.oracles import OracleSettings
from fourgot.config.plugins import PluginSettings, SandboxSettings
from fourgot.config.preferences import LensSettings, PreferenceSettings
from fourgot.config.research import ResearchSettings
from fourgot.config.search import SearchSettings
from fourgot.config.server import ServerSettings
from fourgot.config.sign_in import SignInSettings
from fourgot.config.syntax import parse_nodes, read_kdl
from fourgot.config.values import Secret, Section, lost_secrets
from fourgot.errors import OperatorError
from fourgot.files import with_newlines

DEFAULTS = Path(__file__).parent.parent / "defaults"
MAIN_FILE, RESEARCH_FILE = "4got.kdl", "ai-research.kdl"
NAMES_A_DATABASE = re.compile(r"^[^/\n]*(database.?url|postgres(ql)?:|sqlite:)", re.IGNORECASE | re.MULTILINE)

Texts = dict[str, str]  # of the settings files, by name


class Config(Section, frozen=True):
    server: ServerSettings = ServerSettings()
    sign_in: SignInSettings = SignInSettings()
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

    def __post_init__(self) -> None:
        # One proxy covers all traffic to the public web, unless a block names its own.
        force_setattr(self, "search", replace(self.search, proxy=self.search.proxy or self.fetch.proxy))
        force_setattr(self, "fetch", replace(self.fetch, proxy=self.fetch.proxy or self.search.proxy))


def existing_data_folder(given: Path | None = None) -> Path:
    """For commands that make sense only for an instance that has been set up."""
    folder = _named_folder(given)
    if not any((folder / name).exists() for name in (MAIN_FILE, RESEARCH_FILE, "state")):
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
    return decode_config(data, read_texts(data))


def read_texts(data: Path) -> Texts:
    return {name: read_kdl(data / name) for name in (MAIN_FILE, RESEARCH_FILE)}


def decode_config(data: Path, texts: Texts) -> Config:
    config = decode_section(Config, _entries(data, texts))
    for secret in lost_secrets(config):
        secret.reveal()  # raises
    return config


def decode_despite_lost_secrets(data: Path, texts: Texts) -> Config:
    """For a service that has to start again. Whatever is left with a lost secret fails when it uses that."""
    config = decode_section(Config, _entries(data, texts))
    engines = {
        name: replace(engine, enabled=False) if lost_secrets(engine) else engine
        for name, engine in config.engine.items()
    }
    server = config.server
    if lost_secrets(server.metrics_token):
        server = replace(server, metrics_token=Secret(secrets.token_hex()))  # with none, anyone could read
    return replace(config, engine=engines, server=server)


def has_stray_require(texts: Texts) -> bool:
    """Outside any block it gates only research. Where it stands there alone, `server` was likely meant."""
    outside = {place.path[0] for place in places(texts[MAIN_FILE])}
    return outside & settings_of(ResearchSettings).keys() == {"require"}


def with_place(error: OperatorError, data: Path, texts: Texts) -> OperatorError:
    """A mistake that a service found in the decoded settings, with the file and line that hold it."""
    if str(data) in str(error):
        return error
    culprit = mentioned(str(error), _entries(data, texts))
    return OperatorError(f"{culprit.file_and_line if culprit else data / MAIN_FILE}: {error}")


def load_despite_mistakes(data: Path) -> Config:
    """For commands that must work while the settings do not. Then only address and database are set."""
    try:
        return load_config(data)
    except OperatorError as error:
        mistake = error
    file, sound = data / MAIN_FILE, {}
    text = with_newlines(read_kdl(file))
    for place in places(text):
        name = place.path[-1]
        is_address = place.path[-2:-1] == ("server",) and name in ("host", "port", "public-url")
        if (is_address or name == "database-url") and not place.is_off:
            with suppress(OperatorError):
                (node,) = parse_nodes(text[place.start : place.end], file)
                decode_section(ServerSettings, [Entry(node, file, name)])
                sound[name] = Entry(node, file, name)
    if NAMES_A_DATABASE.search(text) and not (
        "database-url" in sound or os.environ.get("FOURGOT_DATABASE_URL")
    ):
        raise mistake  # the default database would be the wrong one
    return Config(server=decode_section(ServerSettings, list(sound.values())))


def _entries(data: Path, texts: Texts) -> list[Entry]:
    entries = []
    for name, text in texts.items():
        for node in parse_nodes(text, file := data / name):
            entry = Entry(node, file, node.name)
            for_research = name == RESEARCH_FILE and entry.name != "ai-research"
            if for_research and entry.name in settings_of(Config):
                raise entry.error(f"belongs in {MAIN_FILE}")
            # Research settings may stand without their block, in either file.
            if for_research or entry.name in settings_of(ResearchSettings):
                entry = Entry(
                    dataclasses.replace(node, name="ai-research", args=[], props={}, nodes=[node]),
                    file,
                    "ai-research",
                )
            entries.append(entry)
    return entries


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
