"""`4got engines` and `4got import searxng`."""

import textwrap

import pytest

from fourgot.config import load_config
from fourgot.errors import OperatorError
from fourgot.messages.search import Result
from fourgot_cli.searxng import convert
from fourgot_cli.searxng.document import NotCarried
from fourgot_cli.searxng.xpath import css
from fourgot_search.catalogue.loading import built_in, load_engines
from fourgot_search.catalogue.parsing import read_findings, read_results
from fourgot_search.engines import Query
from tests.harness import fourgot
from tests.search.captures import reply


def test_engines_prints_one_line_for_each_and_needs_no_keys(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/notes.lua").touch()
    (tmp_path / "4got.kdl").write_text("""
        engine "bing" { enabled false; }
        engine "kagi" { api-key env="NOT_SET_HERE"; }
        engine "notes" { weight 2; }
        engine "blog" { type "feed"; url "https://a.example/?s={query}"; category "home"; }
    """)
    lines = {
        line.split()[0]: line.split()[1:]
        for line in fourgot("engines", "--data", tmp_path).stdout.splitlines()
    }
    assert lines.keys() == {*built_in(), "blog"}
    assert [lines[name][0] for name in ("bing", "kagi", "yahoo", "tavily")] == ["off", "on", "on", "off"]
    assert lines["blog"] == ["on", "home", "!blog", "blog"]


def test_show_prints_a_definition_that_loads(tmp_path):
    (tmp_path / "4got.kdl").write_text(fourgot("engines", "show", "mdn").stdout)
    assert load_config(tmp_path).engine["mdn"].results == "documents"
    assert 'did you mean "mdn"' in fourgot("engines", "show", "mnd").stderr


def test_import_overwrites_nothing(tmp_path):
    settings, output = tmp_path / "settings.yml", tmp_path / "4got.kdl"
    settings.write_text("engines:\n- {name: braveapi, engine: braveapi, api_key: sk-123456}\n- {name: yep}\n")
    first = fourgot("import", "searxng", settings, "--output", output)
    assert "yep" in first.stderr
    assert "sk-123456" not in first.stdout + first.stderr
    assert (output.stat().st_mode & 0o777, "sk-123456" in output.read_text()) == (0o600, True)
    output.write_text("mine")
    second = fourgot("import", "searxng", settings, "--output", output)
    assert (second.returncode != 0, "exists already" in second.stderr, output.read_text()) == (
        True,
        True,
        "mine",
    )


@pytest.fixture
def imported(tmp_path):
    """The settings, the engines that they turn on, and the notes."""

    def imported(yaml, encoding="utf-8"):
        (tmp_path / "settings.yml").write_text(textwrap.dedent(yaml), encoding)
        text, notes = convert(tmp_path / "settings.yml")
        (tmp_path / "4got.kdl").write_text(text)
        config = load_config(tmp_path)
        return config, load_engines(config), "\n".join(notes)

    return imported


def test_a_complete_list_leaves_only_its_engines_on(imported):
    _, engines, notes = imported("""
        engines:
          - {name: duckduckgo, engine: duckduckgo, shortcut: d, weight: 2, timeout: 4.5}
          - {name: bing images, engine: bing_images, disabled: true, categories: "web, images"}
          - {name: brave, engine: brave, inactive: true}
          - {name: askubuntu, engine: stackexchange, api_site: askubuntu}
          - {name: yandex images, engine: yandex, search_type: images}
          - {name: kagi, engine: kagi, api_key: ""}
          - {name: yahoo, engine: yahoo, weight: heavy}
          - {name: mwmbl, engine: mwmbl, weight: 5000}
          - name: My notes
            engine: meilisearch
            base_url: http://localhost:7700/
            index: notes
            auth_key: Bearer secret-key
            tokens: [secret-token]
    """)
    settings = {name: settings for name, (_, settings) in engines.items()}
    assert settings.keys() == {"duckduckgo", "bing_images", "yahoo", "my_notes"}
    duck, notebook = settings["duckduckgo"], settings["my_notes"]
    assert (duck.shortcut, duck.weight, duck.timeout_seconds, duck.default) == ("d", 2, 4.5, True)
    assert (settings["bing_images"].default, settings["bing_images"].category) == (False, "images")
    assert (notebook.base_url, notebook.require) == ("http://localhost:7700/indexes/notes", "user")
    assert notebook.api_key.text == "secret-key"
    for note in (
        "askubuntu, yandex images",
        "kagi: needs `api-key`",
        "yahoo: is carried over without weight",
    ):
        assert note in notes
    assert "secret" not in notes


def test_changes_to_the_defaults(imported):
    _, engines, _ = imported("""
        use_default_settings: {engines: {remove: [google, Bing, stackoverflow]}}
        engines:
          - {name: yahoo, disabled: true}
          - {name: braveapi, api_key: k, inactive: false}
    """)
    assert {"duckduckgo", "brave_api", "bing_news"} <= engines.keys()
    assert not {"bing", "stackexchange"} & engines.keys()
    assert not engines["yahoo"][1].default
    _, engines, _ = imported("use_default_settings: {engines: {keep_only: [wikipedia, openstreetmap]}}")
    assert engines.keys() == {"wikipedia", "nominatim"}


def test_a_json_engine(imported):
    _, engines, _ = imported("""
        engines:
          - name: shop
            engine: json_engine
            paging: true
            page_size: 20
            first_page_num: 0
            method: POST
            search_url: https://a.example/{lang}/find?from={pageno}{time_range}{safe_search}
            request_body: '{{"q": "{query}"}}'
            time_range_url: "&age={time_range_val}"
            time_range_map: {day: 1, week: 7}
            cookies: {consent: 1}
            results_query: data/hits
            url_query: path
            url_prefix: https://b.example
            title_query: name
            title_html_to_text: true
            content_query: about/text
            suggestion_query: also
    """)
    engine, _ = engines["shop"]
    request = engine.request(Query('a "b"', page=3, time_range="week"))
    assert request.url == "https://a.example/en/find?from=40&age=7&filter=moderate"
    assert (request.json, request.headers) == ({"q": 'a "b"'}, {"Cookie": "consent=1"})
    body = {
        "data": {"hits": [{"path": "/a?b=%20", "name": "<b>A</b>", "about": {"text": "T"}}]},
        "also": ["x"],
    }
    findings = read_findings(engine, Query("q"), reply(body))
    assert (findings.results, findings.related) == ([Result("https://b.example/a?b=%20", "A", "T")], ["x"])


def test_xpath_engines(imported):
    _, engines, notes = imported("""
        engines:
          - &common
            name: nested
            engine: xpath
            search_url: https://a.example/?q={query}
            results_xpath: //div[contains(@class, "hit")]
            url_xpath: ./h3/a/@href
            title_xpath: .//h3
            content_xpath: ./div[2]/text()
          - {<<: *common, name: flat, results_xpath: , url_xpath: //h3/a/@href, title_xpath: //h3/a}
          - {<<: *common, name: clever, url_xpath: "concat('https://', ./a/@href)"}
    """)
    page = reply(
        '<div class="a hit"><h3><a href="/1">One</a></h3><div><div>no</div></div><div>Text</div></div>'
    )
    assert read_results(engines["nested"][0], Query("q"), page) == [
        Result("https://a.example/1", "One", "Text")
    ]
    assert read_results(engines["flat"][0], Query("q"), page) == [Result("https://a.example/1", "One")]
    assert "clever" not in engines
    assert "engine clever: the XPath concat(" in notes


@pytest.mark.parametrize(
    ("xpath", "selector"),
    [
        ("//ul[@id='a b']/li[last()]", "ul[id='a b'] > li:last-of-type"),
        ('//a[@href and starts-with(@rel, "x")]/@href', "a[href][rel^='x']@href"),
        ("(//p[@a or @b])[1]", "p:is([a], [b])"),
        ("//li[@class='x'][2]", None),
        ("//*[2]", None),
        ("//a[text()='Next']", None),
        ("//a/..", None),
        ("//a | //b", None),
        ("//h3/following-sibling::p", None),
    ],
)
def test_xpath_becomes_css_or_is_refused(xpath, selector):
    if selector:
        assert str(css(xpath)) == selector
    else:
        with pytest.raises(NotCarried):
            css(xpath)


def test_host_rules(imported, tmp_path):
    (tmp_path / "low.yml").write_text(r"- '(.*\.)?google(\..*)?$'")
    config, _, notes = imported(r"""
        hostnames:
          remove: ['(.*\.)?facebook.com$', '^(www\.)?(a|b)\.(org|net)$', 'spam\d+\.com$', '.*']
          low_priority: low.yml
          high_priority: ['.*\.wikipedia\.org$']
          replace: {'(.*\.)?youtube\.com$': yt.example.com}
    """)
    blocked = dict.fromkeys(["facebook.com", "a.org", "a.net", "b.org", "b.net"], "block")
    assert config.search.site == blocked | {"google.*": "lower", "wikipedia.org": "raise"}
    assert config.plugin["rewrite_hosts"].config == {"youtube.com": "yt.example.com"}
    assert r"host rule spam\d+\.com$" in notes
    assert "host rule .*:" in notes


def test_default_preferences(imported):
    config, _, notes = imported("""
        search: {default_lang: de-AT, safe_search: 0, autocomplete: google}
        ui: {results_on_new_tab: true, theme_args: {simple_style: black}, hotkeys: vim}
    """)
    chosen = config.preferences
    assert (chosen.language, chosen.safesearch, chosen.theme, chosen.new_tab) == ("de-AT", 0, "dark", True)
    assert config.search.autocomplete == "off"
    assert "ui.hotkeys" in notes


def test_proxies(imported):
    config, engines, notes = imported("""
        outgoing:
          proxies: {"all://": ["socks5h://tor:9050", "http://other:3128"]}
          networks: {home: {proxies: "http://home:3128"}}
        engines:
          - {name: bing, engine: bing, network: home}
          - {name: brave, engine: brave, proxies: "http://own:3128"}
          - {name: brave.news, engine: brave, network: brave}
          - {name: yahoo, engine: yahoo, proxies: {https: "https://me:hunter22@secure:443"}}
    """)
    assert config.search.proxy.text == config.fetch.proxy.text == "socks5h://tor:9050"
    assert engines["bing"][1].proxy.text == "http://home:3128"
    assert engines["brave_news"][1].proxy.text == "http://own:3128"
    assert "only the first proxy" in notes
    assert "yahoo" not in engines
    assert "hunter22" not in notes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_stays_text_however_the_file_was_saved(imported, encoding):
    config, _, _ = imported(
        'general: {instance_name: "Süch\\"; port 1\\n}"}\r\nodd: 1\r\n"a\\nb": 1\r\n', encoding
    )
    assert (config.server.name, config.server.port) == ('Süch"; port 1\n}', 8080)


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("", "is not SearXNG's settings.yml"),
        ("services: {}", "is not SearXNG's settings.yml"),
        ("engines:\n\t- api_key: hunter22", "line 2: is not valid YAML"),
        ("engines: !!python/object:os.system {}", "is not valid YAML"),
        ("engines: " + "[" * 600, "nested too deeply"),
        ("outgoing: {proxies: 'https://me:hunter22@a.example:1'}", "outgoing: its proxy is not of the form"),
        ("#" * 1_100_000, "larger than 1 MB"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_names_the_cause(imported, yaml, message):
    with pytest.raises(OperatorError, match=message) as raised:
        imported(yaml)
    assert "hunter22" not in str(raised.value)
