"""Downloads a model and converts it, into the cache. As a program, it takes the role and the name."""

import fcntl
import hashlib
import shutil
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import cast

import msgspec
import numpy as np
from httpx2 import HTTPError
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError, RepositoryNotFoundError
from safetensors import safe_open
from tokenizers import Tokenizer

from fourgot.errors import OperatorError
from fourgot_research.inference.cache import CONFIG, FILES, PINS, WEIGHTS, LocalModel
from fourgot_research.inference.convert import BUILDERS, Architecture, Array, check_architecture
from fourgot_research.inference.protocol import GRAPH, MANIFEST, TOKENIZER, Manifest, Role
from fourgot_research.inference.runtime import load

MULTILINGUAL_SHARE = 0.15  # of its vocabulary is in other scripts, or has accents


def prepare(model: LocalModel) -> None:
    """Does nothing if the model is prepared. Of several processes, one does the work and the rest wait."""
    try:
        model.folder.parent.mkdir(parents=True, exist_ok=True)
        with Path(f"{model.folder}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not model.manifest():
                model.failure_file.unlink(missing_ok=True)
                _fill_folder(model)
                print(f"The {model.role} is ready.", flush=True)
    except Exception as error:  # the hub, the disk and each library have errors of their own
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        with suppress(OSError):
            model.failure_file.write_text(reason)
        raise OperatorError(f"the {model.role} {model.name} could not be prepared: {reason}") from None


def _fill_folder(model: LocalModel) -> None:
    work = Path(f"{model.folder}.partial")
    shutil.rmtree(work, ignore_errors=True)  # left by a process that was killed
    prepared = work / "prepared"
    prepared.mkdir(parents=True)
    try:
        # The small file first: it tells whether the large ones are worth fetching.
        architecture = msgspec.json.decode(_fetch(model, CONFIG, work).read_bytes(), type=Architecture)
        is_reader = model.role == "reader"
        check_architecture(architecture, "QuestionAnswering" if is_reader else "SequenceClassification")
        labels = None if is_reader else _labels(model.role, architecture.id2label)
        tokenizer = shutil.copyfile(_fetch(model, TOKENIZER, work), prepared / TOKENIZER)
        _write_graph(architecture, _fetch(model, WEIGHTS, work), labels, prepared / GRAPH)
        manifest = Manifest(architecture.max_tokens, _is_multilingual(tokenizer))
        (prepared / MANIFEST).write_bytes(msgspec.json.encode(manifest))
        if not np.isfinite(load(model.role, prepared).run("Does it run?", "It runs.")).all():
            raise OperatorError("its scores are not numbers")
        shutil.rmtree(model.folder, ignore_errors=True)
        prepared.rename(model.folder)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _fetch(model: LocalModel, name: str, work: Path) -> Path:
    missing = OperatorError(f"it has no {name}; a model needs {', '.join(FILES)}")
    if model.is_local:
        if not Path(model.name).is_dir():
            raise OperatorError("there is no such folder")
        if not Path(model.name, name).is_file():
            raise missing
        return Path(model.name, name)
    pin = PINS.get(model.name)
    revision = pin.revision if pin else None
    try:
        if name == WEIGHTS:
            size = get_hf_file_metadata(hf_hub_url(model.name, name, revision=revision)).size or 0
            what = f"the {model.role} {model.name} ({size / 1e6:.0f} MB)"
            print(f"Fetching {what} into {model.folder.parent}, once.", flush=True)
        file = Path(hf_hub_download(model.name, name, revision=revision, local_dir=work))
    except RepositoryNotFoundError:
        raise OperatorError("the hub has no such model, and the data folder no such folder") from None
    except RemoteEntryNotFoundError:
        raise missing from None
    except (LocalEntryNotFoundError, HTTPError):
        no_folder = "" if pin else ", and the data folder has no such folder"
        raise OperatorError(f"the hub could not be reached, or refused the download{no_folder}") from None
    with file.open("rb") as content:
        if pin and hashlib.file_digest(content, "sha256").hexdigest() != pin.sha256[name]:
            raise OperatorError(f"the download of {name} was damaged: its checksum is wrong")
    return file


def _labels(role: Role, labels: dict[int, str]) -> list[int]:
    """A ranker's score comes last. A checker gives entailment, contradiction and neutral, in that order."""
    if role != "checker":
        if len(labels) > 2:
            raise OperatorError(f"a ranker has one or two labels, and this has {len(labels)}")
        return sorted(labels)
    numbers = {label.lower(): number for number, label in labels.items()}
    try:
        return [numbers["entailment"], numbers["contradiction"], numbers["neutral"]]
    except KeyError:
        raise OperatorError("a checker needs the labels entailment, contradiction and neutral") from None


def _write_graph(architecture: Architecture, weights: Path, labels: list[int] | None, graph: Path) -> None:
    with safe_open(weights, "numpy") as tensors:

        def weight(name: str) -> Array:
            return np.require(tensors.get_tensor(name), np.float32, "W")

        builder = BUILDERS[architecture.model_type](architecture, weight)
        graph.write_bytes((builder.classifier(labels) if labels else builder.reader()).SerializeToString())


def _is_multilingual(file: Path) -> bool:
    tokenizer = Tokenizer.from_file(file).compile()
    pieces = [tokenizer.decode([number]) for number in range(0, tokenizer.get_vocab_size(), 20)]
    foreign = sum(any(unicodedata.category(c)[0] == "L" and not c.isascii() for c in each) for each in pieces)
    return foreign > MULTILINGUAL_SHARE * len(pieces)


if __name__ == "__main__":
    try:
        prepare(LocalModel(cast(Role, sys.argv[1]), sys.argv[2]))
    except OperatorError as error:
        sys.exit(str(error))
