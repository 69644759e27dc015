"""Engines as the operator configures them, and `4got doctor`'s check of them."""

import pytest

from fourgot.config import load_config
from fourgot.errors import OperatorError
from fourgot.messages.search import Params
from fourgot_search import doctor
from fourgot_search.ranking.operators import Operators
from tests.harness.upstreams import json_engine, replay, upstream_path
from tests.search.worker import catalogue_of, found

ONLY_NAMED = "search { default-engines false; }\n"


@pytest.fixture
def config(tmp_path):
    def load(text):
        (tmp_path / "4got.kdl").write_text(text)
        return load_config(tmp_path)

    return load


def test_six_general_engines_are_on_until_the_operator_says_otherwise(config):
    def general(text):
        return {
            name
            for name, engine in catalogue_of(config(text)).items()
            if engine.info.category == "general" and engine.info.default
        }

    six = {"duckduckgo", "bing", "brave", "yahoo", "wikipedia", "mwmbl"}
    assert general("") == six
    assert general('engine "bing" { enabled false; }\nengine "keenable"') == six - {"bing"} | {"keenable"}
    assert general(f'{ONLY_NAMED}engine "yahoo"') == {"yahoo"}


def test_wikipedia_is_asked_more_often_by_an_operator_who_gives_a_contact(config):
    assert catalogue_of(config(""))["wikipedia"].upstream.pace.interval >= 6
    assert catalogue_of(config('search { contact "a@b.example"; }'))["wikipedia"].upstream.pace.interval < 1


def test_a_bad_proxy_names_its_engine_but_not_its_password(config):
    with pytest.raises(OperatorError, match=r'line \d+: engine "bing" > proxy: must look like') as raised:
        catalogue_of(config('engine "bing" { proxy "ftp://user:hunter22@host:1"; }'))
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize("language", ["all", "evil.example/", "en.evil", "", "auto"])
def test_only_a_real_language_code_reaches_a_host_name(config, language):
    engine = catalogue_of(config(""))["wikipedia"]
    query = engine.query(Operators("q"), Params(language=language))
    assert engine.spec.traits.request(query).url.startswith("https://en.wikipedia.org/")


def test_only_settings_that_change_an_engines_answers_change_its_cache_keys(config):
    def key(host, *settings):
        engine = catalogue_of(config(json_engine("x", f"https://{host}.example/", *settings)))["x"]
        return engine.cache_key(engine.query(Operators("q"), Params()))

    assert key("a") == key("a", "weight 2", 'require "user"') != key("b")
    assert key("a", 'header "Authorization" "one"') != key("a", 'header "Authorization" "two"')


async def test_the_doctor_tries_each_engine_names_the_fix_and_saves_responses(config, web, tmp_path):
    kdl = [
        "search { default-engines false; timeout-seconds 30; }\n",
        replay(web, ["bing", "yahoo"]),
        json_engine("good", web.serve("/good", found("a.example"))),
        json_engine("changed", web.serve("/changed", {"items": []})),
        json_engine("keyed", web.serve("/keyed", "bad key sk-123456", status=401), 'api-key "sk-123456"'),
    ]
    web.serve(upstream_path("yahoo"), "<h1>A new design</h1>")
    saved = tmp_path / "saved"
    diagnostics = {f.subject: f async for f in doctor.check(config("".join(kdl)), tmp_path, saved)}
    assert [subject for subject, f in diagnostics.items() if f.level == "ok"] == [
        "engine bing",
        "engine good",
    ]
    assert "bug report" in diagnostics["engine yahoo"].fix
    assert "`results`" in diagnostics["engine changed"].fix
    assert "`api-key`" in diagnostics["engine keyed"].fix
    assert (saved / "yahoo.txt").read_text() == "<h1>A new design</h1>"
    assert (saved / "keyed.txt").read_text() == "bad key [hidden]"
