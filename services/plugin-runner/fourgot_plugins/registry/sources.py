"""Reading a registry, at an address or in a folder."""

from dataclasses import dataclass
from pathlib import Path

from yarl import URL

from fourgot.config import Config
from fourgot.config.fetch import FetchSettings
from fourgot.errors import OperatorError
from fourgot.web.guarded import FetchError, GuardedClient
from fourgot.web.outbound import trusting
from fourgot_plugins.registry.index import INDEX, MAX_INDEX_BYTES, Index, Release, parse_index, sha256

OWN_NAME = "4got"
OWN_FOLDER = Path(__file__).parent / "plugins"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
INDEX_SECONDS = 6
DOWNLOAD_SECONDS = 30


@dataclass(frozen=True)
class Registry:
    name: str
    location: str  # as the operator wrote it
    data: Path
    fetch: FetchSettings

    @property
    def source(self) -> str:
        """The location, without the credentials that an address may hold."""
        if "://" in self.location:
            return str(URL(self.location).with_user(None).with_query(None))
        return "built in" if self.location == str(OWN_FOLDER) else self.location

    async def index(self) -> Index:
        try:
            return parse_index(await self._read(INDEX, MAX_INDEX_BYTES, INDEX_SECONDS))
        except OperatorError as error:
            raise OperatorError(f'the registry "{self.name}" cannot be used: {error}') from None

    async def download(self, release: Release) -> bytes:
        content = await self._read(release.file, release.language.max_bytes, DOWNLOAD_SECONDS)
        if sha256(content) != release.sha256:
            raise OperatorError(
                f"{release.file} does not match its SHA-256 hash in the index, so it was not installed; "
                "if it has changed, its publisher must run `4got plugin index` again"
            )
        return content

    async def _read(self, file: str, limit: int, seconds: float) -> bytes:
        base = self.location.removesuffix(INDEX)
        try:
            if "://" in base:
                return await self._fetch(URL(base) / file, limit, seconds)
            return _read_inside((self.data / Path(base).expanduser()).resolve(), file, limit)
        except FetchError as error:
            raise OperatorError(f"cannot fetch {file}: {error}") from None
        except OSError as error:
            raise OperatorError(f"cannot read {error.filename}: {error.strerror}") from None
        except (ValueError, RuntimeError):
            raise OperatorError("it is neither an address nor a folder") from None

    async def _fetch(self, url: URL, limit: int, seconds: float) -> bytes:
        if not _is_secure(url):
            raise OperatorError("its address must start with https://")
        # The operator named this host, so it may be on their own network.
        async with GuardedClient(trusting(str(url), self.fetch)) as client:
            return (await client.get(str(url), timeout=seconds, max_bytes=limit, permit=_is_secure)).body


def registries(data: Path, config: Config) -> list[Registry]:
    locations = {OWN_NAME: str(OWN_FOLDER)} | config.plugins.registry
    return [Registry(name, location, data, config.fetch) for name, location in locations.items()]


def _is_secure(url: URL) -> bool:
    return url.scheme == "https" or (url.scheme == "http" and url.host in LOOPBACK)


def _read_inside(folder: Path, file: str, limit: int) -> bytes:
    path = (folder / file).resolve()
    if not path.is_relative_to(folder):
        raise OperatorError(f"{file} is a link that leads outside the registry")
    if path.stat().st_size > limit:
        raise OperatorError(f"{file} is larger than {limit // 1024**2} MB")
    if not path.is_file():
        raise OperatorError(f"{path} is not a file")
    return path.read_bytes()
