"""Fetching, converting and running models. Those here are tiny, and come from a folder or a stand-in hub."""

import asyncio
import hashlib
import signal
import sys
from contextlib import suppress

import psutil
import pytest
from aiohttp.web import Response

from fourgot.config import Config, load_config
from fourgot.config.local_models import LocalModelSettings
from fourgot.config.research import ResearchSettings
from fourgot.errors import OperatorError
from fourgot_research.inference import process
from fourgot_research.inference.cache import (
    FILES,
    LocalModel,
    configured_model,
    hub_environment,
    missing_library,
    needed_models,
)
from fourgot_research.inference.prepare import prepare
from fourgot_research.inference.protocol import GRAPH
from fourgot_research.inference.runtime import Classifier
from fourgot_research.inference.service import LocalModels
from tests.harness import eventually_async
from tests.research.tiny_models import write_model

PAIRS = [("how long is the bridge", "the bridge is long"), ("the river floods " * 12, "the bridge is long")]
# For PAIRS, from transformers 5.17 on torch 2.13, in the order entailment, contradiction, neutral.
REFERENCE = {
    "bert": [[-0.828, -1.49, -0.178], [-0.007, -1.633, 0.46]],
    "roberta": [[-0.092, -0.727, 0.833], [0.09, -0.715, 0.611]],
    "xlm-roberta": [[-0.092, -0.727, 0.833], [0.09, -0.715, 0.611]],
    "deberta-v2": [[0.137, 0.288, -1.53], [-1.056, 0.278, -1.095]],
}
QUESTION, PASSAGES = "how long is the bridge", ["the bridge is long", "the river floods"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/4got/models"


@pytest.fixture
async def models(tmp_path):
    """With a ranker in the data folder, prepared."""
    write_model(tmp_path / "mine", "bert", {0: "score"})
    config = Config(local_models=LocalModelSettings(ranker="mine"))
    prepare(configured_model("ranker", config, tmp_path))
    async with LocalModels(lambda: config, tmp_path) as running:
        yield running


@pytest.fixture
def hub(web, tmp_path, monkeypatch):
    """Gives the same tiny ranker for every name."""
    folder = write_model(tmp_path / "served", "bert", {0: "score"})

    async def download(request):
        body = (folder / request.path.rpartition("/")[2]).read_bytes()
        headers = {"X-Repo-Commit": "0" * 40, "ETag": hashlib.sha256(body).hexdigest()}
        return Response(body=body, headers=headers)

    web.handle("/cross-encoder/*", download)
    web.requests.clear()
    monkeypatch.setenv("HF_ENDPOINT", web.url)
    return web


def children():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):  # a zombie too
            if child.cmdline()[-1:] == [process.COMMAND[-1]]:
                found.append(child)
    return found


async def until(check):
    async def checked():
        return check()

    return await eventually_async(checked, 90)


@pytest.mark.parametrize("model_type", REFERENCE)
def test_each_type_converts_to_the_reference_scores(tmp_path, model_type):
    model = LocalModel("checker", str(write_model(tmp_path / "model", model_type)))
    prepare(model)
    classifier = Classifier(model.folder)
    for pair, logits in zip(PAIRS, REFERENCE[model_type], strict=True):
        assert classifier.run(*pair) == pytest.approx(logits, abs=0.08)
    assert len(classifier.run("the " * 5000, "")) == 3


@pytest.mark.parametrize(
    ("role", "file", "content", "reason"),
    [
        ("checker", "config.json", '{"model_type": "t5"}', 'its type is "t5"'),
        ("checker", "config.json", '{"model_type": "bert"}', "needs the labels entailment"),
        ("checker", "config.json", '{"model_type": "bert", "hidden_act": "relu"}', "a variant of bert"),
        ("ranker", "config.json", '{"model_type": "bert", "architectures": ["BertModel"]}', "a BertModel"),
        ("checker", "tokenizer.json", None, "it has no tokenizer.json"),
        ("checker", "model.safetensors", "cut short", "header"),
        ("ranker", "README", "", "one or two labels"),
    ],
)
def test_a_model_that_cannot_be_used_says_why_and_leaves_nothing(
    tmp_path, cache, role, file, content, reason
):
    folder = write_model(tmp_path / "model", "bert")
    (folder / file).unlink() if content is None else (folder / file).write_text(content)
    model = LocalModel(role, str(folder))
    with pytest.raises(OperatorError, match=reason):
        prepare(model)
    assert reason in model.last_failure()
    assert not [path for path in cache.iterdir() if path.is_dir()]


def test_the_checker_is_needed_only_with_a_language_model(tmp_path):
    def roles(**settings):
        return [model.role for model in needed_models(Config(**settings), tmp_path)]

    assert roles() == ["ranker", "reader"]
    assert roles(ai_research=ResearchSettings(provider="ollama", model="m")) == [
        "ranker",
        "reader",
        "checker",
    ]
    assert roles(local_models=LocalModelSettings(enabled=False)) == []
    assert roles(ai_research=ResearchSettings(enabled=False)) == []


async def test_a_damaged_download_is_never_used_and_a_reload_fetches_another(hub, tmp_path, caplog):
    caplog.set_level("INFO")
    config = Config()  # the hub's file is not the pinned one
    async with LocalModels(lambda: config, tmp_path) as models:
        assert "not fetched yet" in models.status()[0].detail
        models.fetch_in_background()
        assert models.status()[0].level == "ok" and "is being fetched" in models.status()[0].detail
        await until(lambda: "checksum is wrong" in models.status()[0].detail)
        assert await models.rank(QUESTION, PASSAGES, language="en") is None

        config = Config(local_models=LocalModelSettings(ranker="cross-encoder/tiny"))
        await until(lambda: "is ready" in models.status()[0].detail)
        assert len(await models.rank(QUESTION, PASSAGES, language="en")) == 2
    assert "Fetching the ranker cross-encoder/tiny (0 MB)" in caplog.text
    fetched = [seen.path for seen in hub.requests if seen.method == "GET" and "/tiny/" in seen.path]
    assert sorted(path.rpartition("/")[2] for path in fetched) == sorted(FILES)


async def test_the_multilingual_ranker_is_fetched_through_the_proxy_once_it_is_needed(
    hub, tmp_path, cache, monkeypatch
):
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.example.org")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
    settings = (
        'local-models { ranker "absent/"; reader "absent/"; multilingual-ranker "cross-encoder/many"; }'
    )
    (tmp_path / "4got.kdl").write_text(f'{settings}\nfetch {{ proxy "{hub.url}"; }}')
    config = load_config(tmp_path)
    assert hub_environment(config)["HF_HUB_DISABLE_XET"] == "1"
    async with LocalModels(lambda: config, tmp_path) as models:
        assert "local multilingual-ranker" not in [each.subject for each in models.status()]
        assert await models.rank("Wie lang?", ["Sehr lang."], language="de") is None
        models.fetch_in_background()
        await until(lambda: models.status()[1].detail == "cross-encoder/many is ready")
    assert {request.headers["Host"] for request in hub.requests} == {"hub.example.org"}
    # systemd lets it write nowhere else, and onnxruntime's telemetry would keep its identifier here.
    assert [each.name for each in cache.parent.parent.iterdir()] == ["4got"]


async def test_without_onnxruntime_words_have_to_do_and_doctor_says_why(models, monkeypatch, request):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    missing_library.cache_clear()
    request.addfinalizer(missing_library.cache_clear)
    assert await models.rank(QUESTION, PASSAGES, language="en") is None
    (found,) = await models.try_out()
    assert found.level == "warning" and "onnxruntime is not installed" in found.detail


async def test_one_process_starts_when_needed_serves_everyone_and_ends_when_idle(models, monkeypatch):
    assert (
        await models.rank(
            "Wie lang ist die Brücke?", ["Die Brücke ist lang, und sie ist alt."], language="de"
        )
        is None
    )
    assert children() == []
    first, second = await asyncio.gather(
        *(models.rank(QUESTION, PASSAGES * 9, 90, language="en") for _ in range(2))
    )
    assert first == second == first[:2] * 9 and len(children()) == 1
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.01)
    assert await models.rank(QUESTION, ["a lone \ud800 surrogate"], language="en")
    await until(lambda: not children())


async def test_a_model_that_was_only_loaded_goes_sooner_than_one_that_was_used(models, monkeypatch):
    monkeypatch.setattr(process, "IDLE_SECONDS", 3600)
    monkeypatch.setattr(process, "UNUSED_SECONDS", 0.01)
    models.warm("ranker")
    await until(children)
    await until(lambda: not children())

    assert await models.rank(QUESTION, PASSAGES, 90, language="en")
    serving = children()
    models.warm("ranker")
    await asyncio.sleep(0.5)
    assert await models.rank(QUESTION, PASSAGES, 90, language="en") and children() == serving


async def test_a_killed_or_frozen_process_is_replaced(models, monkeypatch):
    scores = await models.rank(QUESTION, PASSAGES, language="en")
    children()[0].kill()
    await until(lambda: not children())
    await asyncio.sleep(0.1)
    assert await models.rank(QUESTION, PASSAGES, language="en") == scores

    children()[0].send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patched:
        patched.setattr(process, "FROZEN_SECONDS", 0.5)
        assert await models.rank(QUESTION, PASSAGES, seconds=0.05, language="en") is None
        assert models.status()[0].level == "warning"
        await until(lambda: not children())
    assert await models.rank(QUESTION, PASSAGES, language="en") == scores
    assert models.status()[0].level == "ok"


async def test_doctor_notices_a_model_that_was_damaged_on_disk(models, cache):
    (graph,) = cache.glob(f"*/{GRAPH}")
    graph.write_bytes(b"")
    found, _ = await models.try_out()
    assert found.level == "warning" and f"delete {graph.parent}" in found.detail
