"""What a search worker sends a plugin runner that may not read the settings."""

from pathlib import Path

from fourgot.config.load import MAIN_FILE, decode_config
from fourgot.service.settings import Settings, runner_blocks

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
