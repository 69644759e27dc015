import logging

import pytest
from typer.testing import CliRunner

from fourgot.config.load import DEFAULTS, load_config
from fourgot.errors import OperatorError
from fourgot.setup.model import ModelServer
from fourgot_cli.main import app
from tests.harness import free_port
from tests.harness.model import Model, calls, refuses

KEY = "sk-for-the-private-file"


@pytest.fixture
def model(web):
    model = Model(web, models=("nomic-embed", "small", "large"))
    model.script(calls(("send", {"text": "hello"})))
    return model


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def setup(data, model, monkeypatch):
    servers = (
        ModelServer("Ollama", "ollama", f"http://127.0.0.1:{free_port()}/v1"),
        ModelServer("LM Studio", "custom", model.url),
    )
    monkeypatch.setattr("fourgot_cli.setup.LOCAL_SERVERS", servers)

    def run(*flags, typed=""):
        return CliRunner().invoke(app, ["setup", "--data", str(data), *flags], typed, catch_exceptions=False)

    yield run
    logging.disable(logging.NOTSET)


def comments(path):
    return [line for line in path.read_text().splitlines() if "//" in line and "base-url" not in line]


def test_the_questions_find_a_local_model_try_it_and_keep_the_comments(setup, data, model):
    shown = setup(typed="y\n me@example.org \n99\n3\n").output
    assert "small, in LM Studio" in shown and "embed" not in shown and "large answers" in shown
    config = load_config(data)
    assert (config.server.require, config.search.contact) == ("user", "me@example.org")
    assert (config.ai_research.model, config.ai_research.base_url) == ("large", model.url)
    assert all(comments(data / name) == comments(DEFAULTS / name) for name in ("4got.kdl", "ai-research.kdl"))
    assert "Nothing changed" in setup(typed="\n\n\n").output


def test_a_key_goes_in_a_private_file_and_never_to_another_server(setup, data, model, web):
    shown = setup("--base-url", model.url, "--model", "small", "--api-key", "-", typed=KEY + "\r\n").output
    assert web.seen("/v1/chat/completions")[-1].headers["Authorization"] == f"Bearer {KEY}"
    (holder,) = [path for path in data.rglob("*") if path.is_file() and KEY in path.read_text()]
    assert (holder.suffix, holder.stat().st_mode & 0o777) == ("", 0o600)
    assert KEY not in shown
    assert load_config(data).ai_research.api_key.reveal() == KEY
    setup("--base-url", f"{web.url}/other", "--model", "small", "--no-check")
    assert load_config(data).ai_research.api_key is None


def test_a_setting_is_changed_where_the_operator_wrote_it(setup, data):
    data.mkdir()
    written = (
        'server { require "admin"; }\r\nAI_Research {\r\n provider "ollama"\r\n model "old" // mine\r\n}\r\n'
    )
    (data / "4got.kdl").write_text("\ufeff" + written, newline="")
    setup("--require", "Anyone", "--model", "new", "--no-check")
    assert 'model "new" // mine\r\n' in (data / "4got.kdl").read_bytes().decode()
    assert load_config(data).server.require is None
    assert not (data / "ai-research.kdl").exists()


def test_what_else_lies_in_and_beside_the_folder_is_no_obstacle(setup, data):
    data.mkdir()
    (data / ".#4got.kdl").symlink_to("an editor's lock")
    (data.parent / "key").write_text(KEY)
    (data / "4got.kdl").write_text('server { metrics-token file="../key"; }')
    setup("--require", "user")
    assert load_config(data).server.require == "user"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--base-url", "{url}", "--model", "small", "--api-key", "sk-\u200bpasted"], "invisible"),
        (["--base-url", "{url}", "--model", "small"], "did not work"),
        (["--base-url", "localhost:1", "--model", "small"], "http://"),
        (["--model", "small"], "--provider"),
    ],
)
def test_a_choice_that_fails_saves_nothing(setup, data, model, flags, cause):
    model.script(refuses(401, {"error": {"message": "Incorrect API key"}}))
    with pytest.raises(OperatorError, match=cause):
        setup("--require", "user", *(flag.format(url=model.url) for flag in flags))
    assert all(
        (data / name).read_text() == (DEFAULTS / name).read_text() for name in ("4got.kdl", "ai-research.kdl")
    )
