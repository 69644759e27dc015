"""Which models the settings ask for, and where each is kept once it is prepared."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec
from platformdirs import user_cache_path

from fourgot.config import Config
from fourgot.web.outbound import proxy_for
from fourgot_research.inference.protocol import MANIFEST, ROLES, TOKENIZER, Manifest, Role

FORMAT = 1  # of a prepared folder; a new number has every model prepared again
CONFIG, WEIGHTS = "config.json", "model.safetensors"
FILES = (CONFIG, TOKENIZER, WEIGHTS)
LIBRARIES = ("onnxruntime", "onnx", "tokenizers", "safetensors", "huggingface_hub")
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class Pin(NamedTuple):
    revision: str
    sha256: dict[str, str]


PINS = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": Pin(
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        {
            CONFIG: "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
            TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            WEIGHTS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        },
    ),
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": Pin(
        "1427fd652930e4ba29e8149678df786c240d8825",
        {
            CONFIG: "cc2cfe51aa3fd759d21d21acf5dfd6994aa67a3c9210636d22e143699d336c77",
            TOKENIZER: "62c24cdc13d4c9952d63718d6c9fa4c287974249e16b7ade6d5a85e7bbb75626",
            WEIGHTS: "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
        },
    ),
    "deepset/tinyroberta-squad2": Pin(
        "12b287c9df677e28b07f0a023850dba68c997dbf",
        {
            CONFIG: "7ce4cd7a367750fda5a31ac623632463a07f853fc65b1079c27ff4e8bb52ad67",
            TOKENIZER: "33465117406b9007673e8ba283f7f1383d9b5094df947481af60eec94ed7d7bd",
            WEIGHTS: "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
        },
    ),
    "cross-encoder/nli-deberta-v3-xsmall": Pin(
        "a150876415327c80daeff35ca6f68f5ed8cf5c24",
        {
            CONFIG: "8d9f07bf7ba54a6fc3b1962483056f94c39dcf188db4cf61843e1c88f94b2342",
            TOKENIZER: "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
            WEIGHTS: "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
        },
    ),
}


@dataclass(frozen=True)
class LocalModel:
    role: Role
    name: str  # on the hub, or an absolute path

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_absolute()

    @property
    def folder(self) -> Path:
        """Named for all that it is made from. It appears in one step, when it is whole."""
        version: object = PINS.get(self.name)
        if self.is_local:
            files = [Path(self.name, name) for name in FILES]
            version = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
        digest = hashlib.sha256(repr((FORMAT, self.name, version)).encode()).hexdigest()
        return user_cache_path("4got") / "models" / f"{self.role}-{Path(self.name).name}-{digest[:12]}"

    @property
    def failure_file(self) -> Path:
        """Says why the last attempt to prepare the model failed."""
        return Path(f"{self.folder}.failure")

    def last_failure(self) -> str:
        try:
            return self.failure_file.read_text()
        except OSError:
            return ""

    def manifest(self) -> Manifest | None:
        """None until the model is prepared."""
        try:
            return msgspec.json.decode((self.folder / MANIFEST).read_bytes(), type=Manifest)
        except (OSError, msgspec.DecodeError):
            return None


@cache
def missing_library() -> str | None:
    """onnxruntime is not built for every platform, and 4got is installed without all these there."""
    return next((name for name in LIBRARIES if not find_spec(name)), None)


def hub_environment(config: Config) -> dict[str, str]:
    """What the hub's client reads as it is imported."""
    # Xet would write outside 4got's cache, which systemd forbids, and make connections of its own.
    environment = {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    if proxy := proxy_for(os.environ.get("HF_ENDPOINT", "https://huggingface.co"), config.fetch):
        environment |= {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ""}
    return environment


def configured_model(role: Role, config: Config, data: Path) -> LocalModel:
    name: str = getattr(config.local_models, role.replace("-", "_")).strip()
    folder = data / Path(name).expanduser()
    return LocalModel(
        role, name if HUB_NAME.fullmatch(name) and not folder.is_dir() else str(folder.absolute())
    )


def needed_models(config: Config, data: Path, *, other_languages: bool = False) -> list[LocalModel]:
    """The multilingual ranker waits for text in another language, and the checker for a language model."""
    if not (config.local_models.enabled and config.ai_research.enabled) or missing_library():
        return []
    has_writer = any(profile.provider for profile in config.ai_research.profiles().values())
    needs = {"ranker": True, "multilingual-ranker": other_languages, "reader": True, "checker": has_writer}
    return [configured_model(role, config, data) for role in ROLES if needs[role]]
