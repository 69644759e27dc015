"""Engines as the operator configures them, and `4got doctor`'s check of them."""

import re

import pytest

from fourgot.config import load_config
from fourgot.errors import OperatorError
from fourgot.messages.search import Params, Result
from fourgot_search import doctor
from fourgot_search.catalogue import load_sources
from fourgot_search.engines import Response
from fourgot_search.operators import Operators
from fourgot_search.parsing import read_results
from tests.harness.support import ROOT
from tests.harness.upstreams import json_engine, replay, upstream_path
from tests.search.worker import found

ONLY_NAMED = "search { default-engines false; }\n"
HTML = 'engine "x" {{ type "html"; url "https://a.example/find/?q={{query}}"; {}; }}'


@pytest.fixture
def config(tmp_path):
    def load(text):
        (tmp_path / "4got.kdl").write_text(text)
        return load_config(tmp_path)

    return load


def results(config, kdl, body):
    (source,) = load_sources(config(ONLY_NAMED + kdl)).values()
    return read_results(source.engine, source.query(Operators("q"), Params()), Response(body.encode()))


def test_six_general_engines_are_on_until_the_operator_says_otherwise(config):
    def general(text):
        return {
            name for name, source in load_sources(config(text)).items() if source.info.category == "general"
        }

    six = {"duckduckgo", "bing", "brave", "yahoo", "wikipedia", "mwmbl"}
    assert general("") == six
    assert general('engine "bing" { enabled false; }\nengine "keenable"') == six - {"bing"} | {"keenable"}
    assert general(f'{ONLY_NAMED}engine "yahoo"') == {"yahoo"}


def test_wikipedia_is_asked_more_often_by_an_operator_who_gives_a_contact(config):
    assert load_sources(config(""))["wikipedia"].min_interval >= 6
    assert load_sources(config('search { contact "a@b.example"; }'))["wikipedia"].min_interval < 1


@pytest.mark.parametrize(
    ("kdl", "message"),
    [
        ('engine "duckduckgoo"', 'no engine "duckduckgoo"; did you mean "duckduckgo"?'),
        ('engine "Bing" { enabled false; }', 'did you mean "bing"?'),
        ('engine "brave-api"', 'did you mean "brave_api"?'),
        ('engine "brave_api"', 'engine "brave_api": needs `api-key`'),
        ('engine "marginalia" { api-key env="NO_SUCH_KEY"; }', "NO_SUCH_KEY, which is not set"),
        ('engine "searxng"', "needs `base-url`"),
        ('engine "bing" { base-url "localhost:7001"; }', "http:// or https://"),
        ('engine "bing" { proxy "ftp://user:hunter22@host:1"; }', 'engine "bing": `proxy` must look like'),
        ('engine "x" { url "https://a.example/?q={query}"; }', '`url` needs type "json" or type "html"'),
        ('engine "x" { type "json"; link "url"; }', "needs `url` and `title`"),
        ('engine "x" { type "json"; url "https://a.example/?q=%s"; link "a"; title "b"; }', "needs {query}"),
        (json_engine("x", "https://a.example/{pages}"), 'did you mean "page"?'),
        (json_engine("x", "https://a.example/{api-key}"), "needs `api-key`"),
        (json_engine("x", "https://a.example:port/"), "url: must be text that is an http:// or https:// URL"),
        (json_engine("x", "https://a.example:99999/"), "`url` is not a valid URL"),
        (HTML.format('results "div["; link "a"; title "a"'), '"div[" is not a CSS selector'),
        (HTML.format('results "div"; link "//a/@href"; title "a"'), "is not a CSS selector"),
    ],
)
def test_settings_that_cannot_work_stop_start_up_with_the_fix(config, kdl, message):
    with pytest.raises(OperatorError, match=re.escape(message)) as raised:
        load_sources(config(kdl))
    assert "hunter22" not in str(raised.value)


def test_a_json_engine_follows_dotted_paths(config):
    kdl = """engine "x" { type "json"; url "https://a.example/api?q={query}"
        results "data.hits"; link "links.0.href"; title "name"; snippet "about.text"; }"""
    body = """{"data": {"hits": [
        {"links": [{"href": "/one"}], "name": "Vec<T>", "about": {"text": "Text"}},
        {"links": [], "name": "No link"},
        {"links": [{"href": "https://b.example/"}], "name": 1984, "about": null}]}}"""
    assert results(config, kdl, body) == [
        Result("https://a.example/one", "Vec<T>", "Text"),
        Result("https://b.example/", "1984"),
    ]


def test_an_html_engine_reads_text_and_attributes(config):
    kdl = HTML.format('results "li"; link "h3 a@href"; title "h3 a"; published "@data-day"; thumbnail "img"')
    body = """<li data-day="2026-01-02"><h3><a href="one?a=1&amp;b=2">A <b>bold</b>
        title</a></h3><img src="//cdn.example/1.png"><li>No link
        <li><h3><a href="javascript:x()">Script</a></h3>"""
    link, picture = "https://a.example/find/one?a=1&b=2", "https://cdn.example/1.png"
    assert results(config, kdl, body) == [
        Result(link, "A bold title", published="2026-01-02", thumbnail=picture)
    ]


def test_placeholders_declare_what_a_configured_engine_supports(config):
    kdl = json_engine(
        "x", "https://a.example/{language}/{page}/{api-key}", 'api-key "k/y"', 'header "X-A" "b"'
    )
    source = load_sources(config(kdl))["x"]
    query = source.query(Operators("a&b {page}"), Params(page=2, language="de-AT"))
    request = source.engine.request(query)
    assert request.url == "https://a.example/de/2/k%2Fy?q=a%26b%20%7Bpage%7D"
    assert request.headers == {"X-A": "b"}
    assert (source.info.paging, source.info.time_range, source.min_interval) == (True, False, 0)


@pytest.mark.parametrize("language", ["all", "evil.example/", "en.evil", "", "auto"])
def test_only_a_real_language_code_reaches_a_host_name(config, language):
    source = load_sources(config(""))["wikipedia"]
    query = source.query(Operators("q"), Params(language=language))
    assert source.engine.request(query).url.startswith("https://en.wikipedia.org/")


def test_changing_an_engines_settings_changes_its_cache_keys(config):
    sources = [load_sources(config(json_engine("x", f"https://{host}.example/")))["x"] for host in "aab"]
    first, same, other = (source.digest(source.query(Operators("q"), Params())) for source in sources)
    assert first == same != other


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


def test_the_examples_in_the_manual_load(config, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "a-key")
    monkeypatch.setenv("DOCS_AUTHORIZATION", "Bearer a-key")
    examples = re.findall(r"```kdl\n(.*?)```", (ROOT / "docs/engines.md").read_text(), re.S)
    assert {"brave_api", "searxng", "docs", "wiki"} < set(load_sources(config("".join(examples))))
