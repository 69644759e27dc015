"""What a search worker sends a plugin runner that may not read the settings."""

import os
from pathlib import Path

import pytest

from fourgot.config.load import MAIN_FILE, decode_config, has_stray_require
from fourgot.errors import OperatorError
from fourgot.service.settings import Files, Settings, runner_blocks

TEXT = """
search { proxy env="THE_PROXY"; }
plugin "notes" { // api-key "sk-in-a-comment"
    config {

        token env="TOKEN"; words "a\\nb" "c"
    }
}
api-key "sk-of-the-model"
"""


def test_it_gets_its_blocks_with_their_lines_and_the_one_proxy_but_no_key(monkeypatch):
    monkeypatch.setenv("THE_PROXY", "socks5h://127.0.0.1:9050")
    whole = decode_config(Path(), {MAIN_FILE: TEXT})
    sent = runner_blocks(Settings(whole, {MAIN_FILE: TEXT}))
    monkeypatch.delenv("THE_PROXY")
    config = decode_config(Path(), {MAIN_FILE: sent})
    assert "sk-" not in sent
    assert config.fetch.proxy.reveal() == "socks5h://127.0.0.1:9050"
    assert config.plugin == whole.plugin
    assert "line 6" in config.plugin["notes"].config["token"].place


@pytest.mark.parametrize("content", [None, b"", b"one\ntwo", "key".encode("utf-16")])
async def test_what_worked_is_usable_without_its_secret_files(tmp_path, content):
    (tmp_path / "4got.kdl").write_text(
        'server { metrics-token file="key"; }\nengine "bing" { weight 2; }\n'
        'engine "exa" { api-key file="key"; }\nengine "mdn" { header "X-Key" file="key"; }\n'
    )
    (key := tmp_path / "key").write_text("the-key")
    files = Files(tmp_path, "search-worker")
    files.remember(await files.read())
    key.unlink() if content is None else key.write_bytes(content)

    with pytest.raises(OperatorError, match=r"line 1: server > metrics-token: .*key"):
        await files.read()
    config = (await files.last_working()).config
    assert [name for name, engine in config.engine.items() if engine.enabled] == ["bing"]
    assert len(config.server.metrics_token.reveal()) == 64


async def test_remembering_the_settings_does_not_wait_for_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: pytest.fail("the service would stand still meanwhile"))
    (tmp_path / "4got.kdl").write_text("server { port 81; }")
    files = Files(tmp_path, "plugin-runner")
    files.remember(await files.read())
    assert (await files.last_working()).config.server.port == 81


@pytest.mark.parametrize(
    ("text", "is_stray"),
    [
        ('require "user"\nserver { port 80; }', True),
        ('require "user"\nprovider "groq"', False),
        ('/-require "user"\nserver { require "user"; }\nai-research { require "admin"; }', False),
    ],
)
def test_a_lone_require_outside_any_block_is_noticed(text, is_stray):
    assert has_stray_require({"4got.kdl": text}) == is_stray
