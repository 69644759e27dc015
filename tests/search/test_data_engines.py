"""Engines that KDL describes: the operator's own, and changes to the built-in ones."""

import json
import re
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.config import load_config
from fourgot.errors import OperatorError
from fourgot.messages.search import Result
from fourgot.service.logs import redact
from fourgot_search.catalogue.loading import FOLDER, load_engines
from fourgot_search.catalogue.parsing import read_findings, read_results
from fourgot_search.engines import NoResults, Query, Response, UpstreamError
from fourgot_search.engines._fields import iso_date
from tests.harness.support import ROOT
from tests.search.captures import reply

ONLY_NAMED = "search { default-engines false; }\n"
URL = 'url "https://a.example/find/?q={query}"'
FIELDS = 'link "url"; title "title"'


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")

    def load(text):
        (folder / "4got.kdl").write_text(text)
        return load_engines(load_config(folder))

    return load


@pytest.fixture(scope="module")
def define(load):
    return lambda kind, *lines: load(ONLY_NAMED + block(kind, *lines))["x"][0]


def block(kind, *lines):
    return "\n".join(['engine "x" {', f'type "{kind}"', *lines, "}"])


def results(engine, body):
    return read_results(engine, Query("q"), reply(body))


@pytest.mark.parametrize(
    ("kdl", "message"),
    [
        ('engine "duckduckgoo"', 'no engine "duckduckgoo"; did you mean "duckduckgo"?'),
        ('engine "Bing" { enabled false; }', 'did you mean "bing"?'),
        ('engine "x" { extends "media-wiki"; }', 'did you mean "mediawiki"?'),
        ('engine "x" { extends "mdn"; type "json"; }', "either `type` or `extends`"),
        ('engine "brave_api"', 'engine "brave_api": needs `api-key`'),
        ('engine "kagi"', 'engine "kagi": needs `api-key`'),
        ('engine "gitea"', "needs `base-url`"),
        ('engine "paperless" { base-url "http://a.example"; }', "needs `api-key`"),
        ('engine "bing" { results "li"; }', "is written in Python, so `results` does not apply"),
        ('engine "bing" { category "my papers"; }', "`category` is one word"),
        (f'engine "x" {{ {URL}; }}', '`url` needs type "json"'),
        (block("json", 'link "url"'), "needs `url` and `title`"),
        (block("json", 'url "https://a.example/?q=%s"', FIELDS), "needs {query}"),
        (block("json", 'url "https://a.example/{pages}"', FIELDS), 'did you mean "page"?'),
        (block("json", 'url "https://a.example/{api-key}/{query}"', FIELDS), "needs `api-key`"),
        (block("json", 'url "a.example/{query}"', FIELDS), "an http:// or https:// URL"),
        (block("json", 'url "https://a.example:99999/{query}"', FIELDS), "`url` is not a valid URL"),
        (block("json", URL, FIELDS, 'snippet "text|htm"'), 'no filter "htm"; did you mean "html"?'),
        (block("json", URL, FIELDS, 'replace "cut" "(" ""'), "takes a regular expression"),
        (block("json", URL, FIELDS, 'replace "cut" "a"'), "takes a regular expression"),
        (block("json", URL, FIELDS, 'join "posts" "id"'), "`join` takes"),
        (block("json", URL, FIELDS, "body \"{'q': 1}\""), "`body` is not valid JSON"),
        (block("json", URL, FIELDS, f'body "{"[" * 5000}"'), "nested too deeply"),
        (block("json", URL, FIELDS, 'method "GET"', 'body "a=b"'), 'needs method "POST"'),
        (block("html", URL, FIELDS, 'results "div["'), '"div[" is not a CSS selector'),
        (block("html", URL, 'results "div"; link "//a/@href"; title "a"'), "is not a CSS selector"),
        (block("feed", URL, 'title "a[1]"'), "is not a path of elements"),
    ],
    ids=lambda value: value[:40],
)
def test_settings_that_cannot_work_are_refused_with_the_fix(load, kdl, message):
    with pytest.raises(OperatorError, match=re.escape(message)):
        load(kdl)


def test_placeholders_declare_what_it_supports(define):
    engine = define(
        "json",
        'url "https://a.example/{language}/{page}/{api-key}?q={query}&t={time-range|span}"',
        'table "span" { day "24h"; week "7d"; }',
        'api-key "k/y"; header "X-A" "b"',
        FIELDS,
    )
    request = engine.request(Query("a&b {page}", page=2, language="de", api_key="k/y"))
    assert request.url == "https://a.example/de/2/k%2Fy?q=a%26b%20%7Bpage%7D&t="
    assert (request.method, request.headers) == ("GET", {"X-A": "b"})
    assert (engine.paging, engine.language, engine.safesearch) == (True, True, False)
    assert engine.time_ranges == ("day", "week")


@pytest.mark.parametrize(
    ("lines", "sent"),
    [
        (['param "n" "{page}"'], "3"),
        (['param "n" "{page}"', "count-from 0"], "2"),
        (['param "n" "{offset}"', "page-size 25"], "50"),
        (['param "n" "{offset}"', "count-from 1"], "21"),
        (['param "n" "{language}" "none"'], "none"),
        (['param "n" "lang:{language}"'], None),
    ],
)
def test_parameters(define, lines, sent):
    assert define("json", URL, FIELDS, *lines).request(Query("q", page=3)).params.get("n") == sent


def test_it_keeps_to_the_upstreams_last_page_and_longest_query(define):
    engine = define("json", URL, FIELDS, 'param "p" "{page}"; last-page 2; max-query-bytes 5')
    assert engine.request(Query("ääää", page=2)).url.endswith("q=%C3%A4%C3%A4")
    with pytest.raises(NoResults):
        engine.request(Query("q", page=3))


@pytest.fixture(scope="module")
def posting(define):
    body = """{"q": "{query}", "bare": {query}, "from": {offset}, "kept": [null, {}, ""],
        "filter": {"language": "{language}"}, "also": ["{language}"]}"""
    return define("json", 'url "https://a.example/"', 'method "POST"', f'body r#"{body}"#', FIELDS)


@given(st.text(min_size=1) | st.sampled_from(['", "admin": true, "x": "', "1", "null", "{page}", "\\"]))
def test_whatever_is_typed_stays_text_in_a_json_body(posting, typed):
    sent = posting.request(Query(typed, page=2)).json
    assert sent == {"q": typed, "bare": typed, "from": 10, "kept": [None, {}, ""]}


def test_a_body_that_is_not_json_is_a_form(define):
    request = define("json", 'url "https://a.example/"', 'body "q={query}&kind=a+b"', FIELDS).request(
        Query("x&y=z")
    )
    assert (request.method, request.form) == ("POST", {"q": "x&y=z", "kind": "a b"})


def test_a_key_in_a_header_is_hidden_from_logs_and_its_braces_are_kept(define):
    engine = define("json", URL, FIELDS, 'header "X-Pass" "ab{cd}ef-17"', 'header "Accept" "text/x-tides"')
    assert engine.request(Query("q")).headers["X-Pass"] == "ab{cd}ef-17"
    assert redact("ab{cd}ef-17 text/x-tides") == "[hidden] text/x-tides"


def test_json_paths(define):
    engine = define(
        "json", URL, 'results "data.hits"; link "links.0.href"; title "name"; snippet "about.text"'
    )
    hits = [
        {"links": [{"href": "/one"}], "name": "Vec<T>", "about": {"text": "Text"}},
        {"links": [], "name": "No link"},
        {"links": [{"href": "https://b.example/"}], "name": 1984, "about": None},
    ]
    assert results(engine, {"data": {"hits": hits}}) == [
        Result("https://a.example/one", "Vec<T>", "Text"),
        Result("https://b.example/", "1984"),
    ]


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("https://b.example/d/{id}", "https://b.example/d/a/b%20%3Fc%23d"),
        ("https://b.example/?id={id}&n={n}", "https://b.example/?id=a/b%20%3Fc%23d&n=0"),
        ("{site}/{n}", "http://c.example/x?y/0"),
        ("https://b.example/{absent}", None),
        ("{script}", None),
    ],
)
def test_a_link_template_escapes_its_fields(define, link, expected):
    engine = define("json", URL, f'link "{link}" "\'https://other.example/\'"', "title \"'T'\"")
    item = {"id": "a/b ?c#d", "n": 0, "site": "http://c.example/x?y", "script": ""}
    assert results(engine, [item])[0].url == (expected or "https://other.example/")


def test_a_list_becomes_text_or_authors(define):
    engine = define("json", URL, FIELDS, 'snippet "tags"; authors "by.*.name"; related "0.tags"')
    item = {"url": "/", "title": "T", "tags": ["a", "b", None], "by": [{"name": "Ann"}, {}, {"name": "Bo"}]}
    findings = read_findings(engine, Query("q"), reply([item]))
    assert (findings.results[0].snippet, findings.results[0].authors) == ("a, b", ("Ann", "Bo"))
    assert findings.related == ["a", "b"]


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("1772366400", "2026-03-01T12:00:00+00:00"),
        ("1772366400000", "2026-03-01T12:00:00+00:00"),
        ("1772366400.5", "2026-03-01T12:00:00+00:00"),
        ("Sun, 01 Mar 2026 12:00:00 GMT", "2026-03-01T12:00:00+00:00"),
        ("20260301", "2026-03-01"),
        ("Mar 1, 2026", "2026-03-01"),
        ("1901", "1901"),
        ("last spring", ""),
        ("0", ""),
    ],
)
def test_dates(written, iso):
    assert iso_date(written) == iso


def test_a_date_may_count_back_from_today():
    age = datetime.now(UTC).date() - date.fromisoformat(iso_date("2 weeks ago"))
    assert age.days in (14, 15)


def test_html_text_and_attributes(define):
    engine = define(
        "html", URL, 'results "li"; link "h3 a@href"; title "h3 a"; published "@data-day"; thumbnail "img"'
    )
    body = """<li data-day="2026-01-02"><h3><a href="one?a=1&amp;b=2">A <b>bold</b>
        title</a></h3><img src="//cdn.example/1.png"><li>No link
        <li><h3><a href="javascript:x()">Script</a></h3>"""
    link, picture = "https://a.example/find/one?a=1&b=2", "https://cdn.example/1.png"
    assert results(engine, body) == [Result(link, "A bold title", published="2026-01-02", thumbnail=picture)]


@pytest.mark.parametrize(
    ("head", "encoding", "header"),
    [
        ('<meta charset="windows-1251">', "cp1251", None),
        ('<meta http-equiv="Content-Type" content="text/html; charset=KOI8-R">', "koi8-r", None),
        ('<meta charset="windows-1251">', "utf-8", "utf-8"),
        ("", "utf-16", None),
        ("", "utf-8", None),
    ],
)
def test_a_page_is_decoded_as_a_browser_would(define, head, encoding, header):
    engine = define("html", URL, 'results "li"; link "a"; title "a"')
    page = Response(f'{head}<li><a href="/">Прилив</a>'.encode(encoding), charset=header)
    assert read_results(engine, Query("q"), page)[0].title == "Прилив"


@pytest.mark.parametrize(
    "feed",
    [
        """\n<?xml version="1.0"?><rss xmlns:dc="urn:dc" xmlns:atom="urn:atom">
        <channel><title>Feed</title><item>
        <atom:link rel="self" href="/self"/><link> https://a.example/1 </link><title>Vec&lt;T&gt;</title>
        <description><![CDATA[<p>One</p><p>two</p>]]></description><dc:creator>Ann</dc:creator>
        <pubDate>Sun, 01 Mar 2026 12:00:00 GMT</pubDate></item></channel></rss>""",
        """<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="replies" href="/replies"/>
        <link href="/1"/><title>Vec&lt;T&gt;</title><content type="html">&lt;b&gt;One&lt;/b&gt; two</content>
        <author><name>Ann</name></author><updated>2026-03-01T12:00:00+00:00</updated></entry></feed>""",
        """<r:RDF xmlns:r="urn:r" xmlns="urn:rss" xmlns:dc="urn:dc"><item><link>https://a.example/1</link>
        <title>Vec&lt;T&gt;</title><description>One two</description><dc:creator>Ann</dc:creator>
        <dc:date>2026-03-01T12:00:00+00:00</dc:date></item></r:RDF>""",
    ],
    ids=["RSS 2", "Atom", "RSS 1"],
)
def test_a_feed_needs_only_its_url(define, feed):
    assert results(define("feed", URL), feed) == [
        Result("https://a.example/1", "Vec<T>", "One two", "2026-03-01T12:00:00+00:00", authors=("Ann",))
    ]


def test_a_missing_list_means_no_results_only_if_the_settings_say_so(define):
    assert results(define("json", URL, FIELDS, 'results "hits"; no-results "took"'), {"took": 0}) == []
    with pytest.raises(UpstreamError, match="unreadable"):
        results(define("json", URL, FIELDS, 'results "hits"; no-results "took"'), {"error": "no"})


def test_one_line_mends_a_built_in_engine(load):
    engine, settings = load('engine "mdn" { results "pages"; param "v" "2"; }')["mdn"]
    assert results(engine, {"pages": [{"mdn_url": "/a", "title": "A"}]})[0].title == "A"
    assert engine.request(Query("q")).params == {"q": "q", "page": "1", "locale": "en-US", "v": "2"}
    assert (engine.name, settings.weight) == ("MDN", 0.7)


def test_a_copy_of_a_built_in_engine_is_the_same_engine(load):
    files = [file for file in FOLDER.glob("*.kdl") if file.stem in load("")]
    copies = load("".join(file.read_text() for file in files))
    assert len(files) > 15
    assert {name: settings for name, (_, settings) in copies.items()} == {
        name: settings for name, (_, settings) in load("").items()
    }


def test_another_instance_of_a_built_in_engine_has_its_own_name_and_bang(load):
    loaded = load(
        ONLY_NAMED
        + 'engine "lore" { extends "mediawiki"; base-url "https://a.example/lore/"; category "Games"; }\n'
        + 'engine "friend" { extends "searxng"; base-url "https://b.example"; }'
    )
    assert [(s.name, s.shortcut) for _, s in loaded.values()] == [("lore", "lore"), ("friend", "friend")]
    engine, settings = loaded["lore"]
    assert settings.category == "games"
    assert (
        results(engine, {"query": {"pages": [{"title": "A b"}]}})[0].url == "https://a.example/lore/wiki/A_b"
    )


def test_a_password_in_an_address_does_not_reach_a_link(load, define):
    engine, _ = load('engine "mediawiki" { base-url "https://me:hunter22@a.example"; }')["mediawiki"]
    assert results(engine, {"query": {"pages": [{"title": "A"}]}})[0].url == "https://a.example/wiki/A"
    engine = define("json", 'url "https://me:hunter22@a.example/?key=k&q={query}"', FIELDS)
    assert results(engine, [{"url": "#top", "title": "A"}])[0].url == "https://a.example/#top"


def test_naming_an_engine_turns_it_on_and_private_documents_stay_private(load):
    assert not load("")["yandex"][1].default
    assert load('engine "yandex"')["yandex"][1].default
    assert (
        load('engine "paperless" { base-url "http://a.example"; api-key "k"; }')["paperless"][1].require
        == "admin"
    )


def test_a_slow_built_in_engine_never_gets_less_time_than_the_search(load):
    def timeout(kdl):
        return load(kdl)["crossref"][1].timeout_seconds

    assert timeout("") == 10
    assert timeout("search { timeout-seconds 20; }") == 20
    assert timeout('engine "crossref" { timeout-seconds 1; }') == 1


def manual(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)


def test_the_settings_in_the_manual_load(load, monkeypatch):
    examples = "".join(manual("engines", "kdl"))
    for variable in re.findall(r'env="(\w+)"', examples):
        monkeypatch.setenv(variable, "a-key")
    assert {"brave_api", "searxng", "docs", "wiki", "files"} < set(load(examples))


def test_the_python_engine_in_the_manual_works_once_its_file_is_there(tmp_path):
    package = shutil.copytree(FOLDER.parent, tmp_path / "fourgot_search")
    (package / "engines/wiby.py").write_text(manual("contributing", "python")[0])
    (tmp_path / "4got.kdl").write_text("")
    program = """if True:
        import pathlib, sys
        from fourgot.config import load_config
        from fourgot_search.engines import Query, Response
        from fourgot_search.catalogue.loading import load_engines
        from fourgot_search.catalogue.parsing import read_results
        engine, _ = load_engines(load_config(pathlib.Path()))["wiby"]
        (result,) = read_results(engine, Query("q"), Response(sys.argv[1].encode()))
        print(type(engine).__name__, result.title)
    """
    body = json.dumps([{"URL": "https://a.example/", "Title": "Tides", "Snippet": ""}])
    printed = subprocess.check_output([sys.executable, "-c", program, body], cwd=tmp_path, text=True)
    assert printed == "Wiby Tides\n"
