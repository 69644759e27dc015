"""What `4got doctor` and start-up say about the model."""

import pytest
from aiohttp.web import json_response

from fourgot.config import load_config
from fourgot.config.fetch import FetchSettings
from fourgot.config.load import DEFAULTS
from fourgot.errors import OperatorError
from fourgot_research.doctor import check, warnings
from fourgot_research.llm.endpoint import Endpoint
from tests.harness import Web, free_port
from tests.harness.model import Model, calls, hangs, refuses, says
from tests.search.test_http_client import socks_proxy

CALLS = calls(("send", {"text": "hello"}))


@pytest.fixture
def web():
    with Web() as server:
        yield server


@pytest.fixture
def model(web):
    return Model(web, models=("scripted", "another"))


@pytest.fixture
def configure(tmp_path):
    def configure(settings, server=""):
        (tmp_path / "ai-research.kdl").write_text(settings)
        (tmp_path / "4got.kdl").write_text(f"server {{\n{server}\n}}")
        return load_config(tmp_path)

    return configure


@pytest.fixture
def doctor(configure, tmp_path):
    async def doctor(settings):
        return [diagnostic async for diagnostic in check(configure(settings), tmp_path)]

    return doctor


def levels(diagnostics):
    return [diagnostic.level for diagnostic in diagnostics]


async def test_a_working_model(doctor, model, web, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-someone-elses")
    model.script(CALLS)
    assert levels(await doctor(model.settings)) == ["ok", "ok", "ok"]
    assert not any("sk-someone" in str(request.headers) for request in web.requests)


async def test_each_profile_is_tried(doctor, model):
    model.script(CALLS)
    *_, tools, _ = await doctor(
        f'profile "local" {{ provider "ollama"; model "m"; base-url "{model.url}"; }}'
    )
    assert (tools.level, tools.subject) == ("ok", 'model\'s tools (profile "local")')
    assert model.requests[0]["reasoning_effort"] == "none"


async def test_an_empty_metaprompt_is_a_warning(doctor, model, tmp_path):
    (tmp_path / "metaprompt.md").write_text("\ufeff\r\n")
    model.script(CALLS)
    assert levels(await doctor(model.settings)) == ["warning", "ok", "ok", "ok"]


async def test_no_model_is_fine(doctor):
    assert levels(await doctor("")) == ["ok"]


@pytest.mark.parametrize(
    ("reply", "detail", "fix"),
    [
        (refuses(401, {"error": "Wrong key"}), "Wrong key", "api-key"),
        (refuses(404, {"error": "model 'scripted' not found"}), "offers scripted, another", "`model`"),
        (hangs(), "did not answer", "max-runtime-seconds"),
    ],
    ids=["key", "model", "slow"],
)
async def test_each_failure_names_its_fix(doctor, model, reply, detail, fix):
    model.script(reply)
    (diagnostic,) = await doctor(
        model.settings + ("max-runtime-seconds 0.2" if fix.startswith("max") else "")
    )
    assert diagnostic.level == "failure" and detail in diagnostic.detail and fix in diagnostic.fix


async def test_a_server_that_is_not_running(doctor):
    (diagnostic,) = await doctor(
        f'provider "ollama"; model "m"; base-url "http://127.0.0.1:{free_port()}/v1"'
    )
    assert diagnostic.level == "failure" and "start the model's server" in diagnostic.fix


async def test_a_model_that_refuses_or_ignores_tools(doctor, model):
    for script in ([refuses(400, {"error": "m does not support tools"}), says("hello")], [says("hello")]):
        model.script(*script)
        assert levels(await doctor(model.settings)) == ["ok", "warning", "ok"]


async def test_llama_cpp_is_asked_whether_its_template_has_tools(doctor, model, web):
    web.serve("/props", {"chat_template_caps": {"supports_tools": False}})
    model.script(says("hello"))
    assert levels(await doctor(model.settings)) == ["ok", "warning", "ok"]
    assert "tools" not in model.requests[0]


async def test_llama_cpps_router_is_asked_about_the_model_itself(doctor, model, web):
    async def properties(request):
        is_named = request.query.get("model") == "scripted"
        return json_response({"chat_template_caps": {"supports_tools": False}} if is_named else {})

    web.handle("/props", properties)
    model.script(says("hello"))
    await doctor(model.settings)
    assert "tools" not in model.requests[0]


async def test_an_idle_ollama_loads_the_model_before_it_is_asked_for_the_window(doctor, model, web):
    async def load(request):
        web.serve("/api/ps", {"models": [{"name": (await request.json())["model"], "context_length": 32768}]})
        return json_response({"done_reason": "load"})

    web.serve("/api/ps", {"models": []})
    web.handle("/api/generate", load)
    model.script(CALLS)
    assert "32,768" in (await doctor(model.settings))[-1].detail


@pytest.mark.parametrize(("provider", "name"), [("gemini", "gemini-flash-latest"), ("ollama", "gpt-oss:20b")])
async def test_a_model_that_always_thinks_is_told_to_think_little(doctor, model, provider, name):
    model.script(CALLS)
    await doctor(f'provider "{provider}"; model "{name}"; base-url "{model.url}"')
    assert model.requests[0]["reasoning_effort"] == "low"


async def test_a_socks_proxy_looks_up_the_hosted_models_name(model, web, tmp_path):
    model.script(CALLS)
    (tmp_path / "ai-research.kdl").write_text(
        'provider "custom"; model "m"; base-url "http://m.example.org/v1"'
    )
    async with socks_proxy(web, asked_for := []) as proxy:
        (tmp_path / "4got.kdl").write_text(f'search {{ proxy "{proxy}"; }}')
        assert levels([each async for each in check(load_config(tmp_path), tmp_path)])[0] == "ok"
    assert set(asked_for) == {"m.example.org"}


async def test_a_hosted_model_is_reached_through_the_proxy_and_a_local_one_directly(model, web, tmp_path):
    async def hosts_asked(base_url):
        (tmp_path / "4got.kdl").write_text(f'fetch {{ proxy "{proxy.url}"; }}')
        (tmp_path / "ai-research.kdl").write_text(f'provider "custom"; model "m"; base-url "{base_url}"')
        proxy.requests.clear()
        assert levels([each async for each in check(load_config(tmp_path), tmp_path)])[0] == "ok"
        return {request.headers["Host"] for request in proxy.requests}

    with Web() as proxy:
        Model(proxy).script(CALLS)
        model.script(CALLS)
        assert await hosts_asked("http://models.example.org/v1") == {"models.example.org"}
        assert await hosts_asked(model.url) == set()


@pytest.mark.parametrize(
    ("path", "body", "settings", "level", "detail"),
    [
        ("/v1/models", {"data": [{"id": "any.gguf", "meta": {"n_ctx": 8192}}]}, "", "ok", "8,192"),
        (
            "/v1/models",
            {"data": [{"id": "scripted", "max_model_len": 32768}, {"id": "x"}]},
            "",
            "ok",
            "32,768",
        ),
        ("/api/ps", {"models": [{"name": "scripted:latest", "context_length": 65536}]}, "", "ok", "65,536"),
        ("/api/v0/models", {"data": [{"id": "scripted", "loaded_context_length": 9000}]}, "", "ok", "9,000"),
        ("/api/ps", {"models": []}, "", "warning", "4,096"),
        (
            "/api/ps",
            {"models": [{"name": "scripted", "context_length": 4096}]},
            "context-tokens 9000",
            "warning",
            "reports 4,096",
        ),
    ],
    ids=["llama.cpp", "vLLM", "Ollama", "LM Studio", "Ollama with nothing loaded", "configured too large"],
)
async def test_the_window_is_asked_of_the_server(doctor, model, web, path, body, settings, level, detail):
    web.serve(path, body)
    model.script(CALLS)
    window = (await doctor(model.settings + settings))[-1]
    assert window.level == level and detail in window.detail


@pytest.mark.parametrize(
    ("provider", "model_id", "cap"),
    [
        ("cerebras", "gpt-oss-120b", "max_tokens"),
        ("openrouter", "~anthropic/claude-sonnet-latest", "max_tokens"),
        ("groq", "openai/gpt-oss-120b", "max_tokens"),
        ("gemini", "gemini-flash-latest", "max_tokens"),
        ("openai", "gpt-5.6-terra", "max_completion_tokens"),
    ],
)
async def test_a_hosted_provider_needs_only_a_key(doctor, configure, model, provider, model_id, cap):
    with pytest.raises(OperatorError, match="needs an api-key"):
        Endpoint(provider, configure(f'provider "{provider}"').ai_research, FetchSettings())
    model.script(CALLS)
    diagnostics = await doctor(f'provider "{provider}"; api-key "sk-test-key"; base-url "{model.url}/"')
    assert levels(diagnostics) == ["ok", "ok", "ok"]
    assert model.requests[0]["model"] == model_id and cap in model.requests[0]


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ('mode "bash"', "require"),
        ('provider "custom"; model "m"', "needs a base-url"),
        ('provider "ollama"', "needs a model"),
        ('extra-body "temperature=1"', "JSON object"),
        ("context-tokens 100", "at least 2048"),
        ('fallback "default"', "loop"),
        ('fallback "a"; profile "a" { fallback "b"; }; profile "b" { fallback "a"; }', "default > a > b > a"),
        ('profile "a" { fallback "c"; }', "choose from default, a"),
        ('profile "default" { max-steps 1; }', "directly in ai-research"),
        ('profile "a/b" { max-steps 1; }', "letters, digits"),
        ('profile "a" { provider "ollama"; }', "needs a model"),
    ],
)
def test_settings_that_cannot_work_are_refused(configure, settings, problem):
    with pytest.raises(OperatorError, match=problem):
        configure(settings)


@pytest.mark.parametrize(
    ("settings", "server", "warns"),
    [
        ("", "", False),
        ("", 'host "0.0.0.0"', True),
        ("", 'public-url "https://search.example"', True),
        ('require "user"', 'host "0.0.0.0"', False),
        ("", 'host "0.0.0.0"; require "user"', False),
    ],
)
def test_a_key_that_strangers_can_spend(configure, tmp_path, settings, server, warns):
    found = warnings(configure(f'provider "groq"; api-key "sk-test-key"; {settings}', server), tmp_path)
    assert ["spend its API key" in warning.detail for warning in found] == [True] * warns


def test_every_example_in_the_shipped_settings_loads(configure):
    shipped = (DEFAULTS / "ai-research.kdl").read_text()
    assert configure(shipped) == configure("")
    for group in shipped.split("\n\n")[1:]:
        settings = "\n".join(line.removeprefix("// ") for line in group.splitlines()[1:])
        assert configure(settings) != configure("")
