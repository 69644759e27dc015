"""Reading queries, cookies and lists of sites, and formatting results."""

import html
import json
import re
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.config.preferences import LensSettings, PreferenceSettings
from fourgot.errors import OperatorError
from fourgot.messages.search import EngineInfo
from fourgot.search.engine_list import EngineList
from fourgot.search.modifiers import Modifiers, read_modifiers
from fourgot_gateway.preferences.cookies import Packed, pack, unpack
from fourgot_gateway.preferences.model import Preferences
from fourgot_gateway.preferences.sites import RULES, as_list, listed_sites
from fourgot_gateway.search.bang_lists import parse, read_file
from fourgot_gateway.search.bangs import BUILT_IN, Bangs
from fourgot_gateway.search.formatting import byline, clock, when
from fourgot_gateway.search.highlight import Highlighter
from tests.harness.support import ROOT

ENGINES = EngineList(
    EngineInfo(name, name, "general", shortcut, True, True, True, True, True)
    for name, shortcut in (("duckduckgo", "ddg"), ("bing_news", "bin"), ("mine", "m"))
)
BANGS = Bangs({"!M": "https://mine.example/{query}", "g": "https://g.example/?q={query}"})


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("!ddg tides", Modifiers("tides", engines=["duckduckgo"])),
        ("tides !Bing_News :pt-br", Modifiers("tides", engines=["bing_news"], language="pt-BR")),
        (":de !images !v ebbe  flut", Modifiers("ebbe flut", ["images", "videos"], language="de")),
        ("tides :all", Modifiers("tides", language="all")),
        ("tides !W", Modifiers("tides", bang="w")),
        ("\ufeff!w\u00a0tides\r\n", Modifiers("tides", bang="w")),
        ("!!ddg tides", Modifiers("tides", bang="ddg")),
        ("!m tides", Modifiers("tides", bang="m")),
        ("!w tides !gh", Modifiers("tides !gh", bang="w")),
    ],
)
def test_modifiers(typed, read):
    assert read_modifiers(typed, ENGINES, BANGS.names) == read


@pytest.mark.parametrize(
    "typed",
    [
        "c++",
        "-5 + 3",
        "foo!",
        "std::vector",
        "css !important",
        "vim :wq",
        ":not css",
        "a !w b",
        "<3 you",
        "! :",
        "!!",
    ],
)
def test_what_only_looks_like_a_modifier_stays_in_the_query(typed):
    assert read_modifiers(typed, ENGINES, BANGS.names) == Modifiers(typed)


@given(st.sampled_from(sorted(BANGS.all)), st.text())
def test_no_query_changes_where_a_bang_leads(name, query):
    destination = BANGS.destination(name, query)
    assert urlsplit(destination).netloc == urlsplit(BANGS.all[name].url).netloc
    assert re.fullmatch(r"[!-~]+", destination)


def test_the_operators_bang_replaces_ours_and_a_bare_one_leads_to_the_front_page():
    assert BANGS.destination("g", "a b") == "https://g.example/?q=a%20b"
    assert BANGS.destination("w", "") == "https://en.wikipedia.org/"


@pytest.mark.parametrize(
    "url", ["a.example/{query}", "javascript:{query}", "https://{query}.example/", "https://[/"]
)
def test_a_bang_that_cannot_work_stops_the_start(url):
    with pytest.raises(OperatorError, match='bang "x" needs'):
        Bangs({"x": url})


def test_lists_of_bangs_are_read_in_both_formats():
    entries = [
        {"c": "Tech", "d": "a.example", "r": 0, "s": "A", "t": "A", "u": "https://a.example/ü?q={{{s}}}"},
        {"t": "k", "ts": ["kk"], "u": "https://k.example/{{{s}}}", "fmt": ["url_encode_space_to_plus"]},
        {"t": "own", "u": "/search?q={{{s}}}+site:k.example", "ts": None},
        {"t": "w", "u": "https://other.example/{{{s}}}"},
        {"t": "g", "u": "https://other.example/{{{s}}}"},
        *({"t": "bad", "u": url} for url in ("https://{{{s}}}.example/", "javascript:a()", "//a.example/")),
        {"t": 5},
        "text",
    ]
    bangs = Bangs({"g": "https://g.example/{query}"})
    bangs.use([parse(b"\xef\xbb\xbf" + json.dumps(entries).encode())])
    assert [bangs.destination(name, "x y/z") for name in ("a", "kk", "own", "w", "g")] == [
        "https://a.example/%C3%BC?q=x+y%2Fz",
        "https://k.example/x+y/z",
        "/search?q=x+y%2Fz+site:k.example",
        "https://other.example/x+y%2Fz",
        "https://g.example/x%20y%2Fz",
    ]
    assert "bad" not in bangs.all


@pytest.mark.parametrize("content", [b"", b"<html>", b"{}", b'[{"name": "a"}]', b"[" * 100_000], ids=len)
def test_what_is_no_list_of_bangs_is_named(tmp_path, content):
    (tmp_path / "bangs.json").write_bytes(content)
    with pytest.raises(OperatorError, match=r"bangs\.json is not (valid|a) JSON"):
        read_file(tmp_path / "bangs.json")


def test_every_bang_is_in_the_manual():
    manual = (ROOT / "docs/searching.md").read_text()
    assert [name for name in BUILT_IN if f"`!{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("the TIDE", "the [Tides] of Riptide"),
        ("go c++", "[Go] is good, and so is [C++]"),
        ('"spring tide" -neap site:moon.example', "[spring] [tide], neap, moon"),
        ("amp lt", "AT&T <b> [amp]"),
        ("潮汐", "什么是[潮汐]现象"),
        ("हिन्दी", "यह [हिन्दी] है"),
        ("istanbul tide", "[İstanbul] İ [tide]"),
    ],
)
def test_highlighting(query, marked):
    shown = str(Highlighter(query).mark(re.sub(r"[\[\]]", "", marked)))
    assert shown == html.escape(marked).replace("[", "<mark>").replace("]", "</mark>")


@given(st.text("ab<>&\"';#İß潮 "), st.text("ab<>&\"';#İß潮 "))
def test_highlighting_adds_marks_and_nothing_else(query, text):
    unmarked = re.sub("</?mark>", "", Highlighter(query).mark(text))
    assert not set("<>\"'") & set(unmarked)
    assert html.unescape(unmarked) == text


SITES = st.from_regex(r"[a-z0-9]{1,8}(\.[a-z]{1,4}){0,2}(/[a-z:|*]{2,4}x)?", fullmatch=True)
NAMES = st.lists(st.text(min_size=1), max_size=3).map(tuple)


@given(
    st.builds(
        Preferences,
        theme=st.sampled_from(["auto", "dark"]),
        language=st.sampled_from(["all", "auto", "pt-BR"]),
        safesearch=st.sampled_from([0, 1, 2]),
        double_search=st.booleans(),
        new_tab=st.booleans(),
        engines_on=NAMES,
        engines_off=NAMES,
        sites=st.dictionaries(SITES, st.sampled_from(RULES), max_size=5),
        lenses=st.dictionaries(
            st.text(min_size=1),
            st.builds(
                LensSettings, sites=st.lists(SITES), engines=NAMES, time_range=st.sampled_from([None, "day"])
            ),
            max_size=2,
        ),
    )
)
def test_preferences_survive_a_cookie(preferences):
    defaults = PreferenceSettings(language="de", new_tab=True)
    texts = pack(preferences, defaults)
    assert re.fullmatch(r"[\w%.:|~-]*", "".join(texts), re.ASCII)
    assert unpack(texts, defaults) == preferences


def test_a_damaged_cookie_costs_only_the_damaged_part():
    found = unpack(
        Packed(
            "theme:plaid|safesearch:2|language:de%0A|sites:x|||new_tab|\udcff",
            "block:a.example:<b>|x:y",
            "sites:a|lens:bad|sites:<b>|lens:good",
        ),
        PreferenceSettings(),
    )
    assert found == Preferences(safesearch=2, sites={"a.example": "block"}, lenses={"good": LensSettings()})


def test_sites_are_read_as_people_paste_them():
    pasted = "\ufeffExample.COM\r\n\r\n# mine\r\n"
    pasted += " https://www.b.example:8443/a?b, *://*.c.example/*\n“.gov” bücher.example."
    assert listed_sites(pasted) == [
        "example.com",
        "b.example/a?b",
        "c.example",
        "gov",
        "xn--bcher-kva.example",
    ]
    with pytest.raises(ValueError, match="“a<b” is not a site"):
        listed_sites("a.example\na<b")


@pytest.mark.parametrize("slip", ["pinterest", "Stack Overflow", "w3-schools", "example,com"])
def test_a_bare_word_is_not_taken_for_a_site(slip):
    with pytest.raises(ValueError, match="is not a site"):
        listed_sites(slip)


def test_a_list_reads_back_as_it_is_shown():
    shown = as_list(["gov", "a.example/x,y"])
    assert (shown, listed_sites(shown)) == (".gov\na.example/x,y", ["gov", "a.example/x,y"])


@pytest.mark.parametrize(
    ("published", "shown"),
    [
        ("2026-03-10T11:59:40Z", "1 minute ago"),
        ("2026-03-10T10:00:00+01:00", "3 hours ago"),
        ("2026-03-09T11:00:00", "1 day ago"),
        ("2026-03-09", "9 Mar 2026"),
        ("2027-01-01T00:00:00Z", "1 Jan 2027"),
        ("2019", "2019"),
    ],
)
def test_dates(published, shown):
    assert when(published, datetime(2026, 3, 10, 12, tzinfo=UTC)) == shown


def test_lengths_and_bylines():
    assert [clock(seconds) for seconds in (0, 59, 754, 3723)] == ["", "0:59", "12:34", "1:02:03"]
    assert (byline("ABCD"), byline("ABCDE")) == ("A, B, C, D", "A, B, C et al.")
