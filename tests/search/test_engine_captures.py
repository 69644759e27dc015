"""The built-in engines, held to real responses of their upstreams."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourgot_search.catalogue.parsing import read_findings, read_results
from fourgot_search.engines import NoResults, Query, Response, UpstreamError
from tests.search.captures import CAPTURES, ENGINES, capture, engine_of, index, outcome, parse, reply

# A part of each field of the first result.
FIRST = {
    "bing_images": {"image": "media.licdn.com", "thumbnail": "ts3.mm.bing.net", "width": 700, "height": 444},
    "duckduckgo_images": {"image": "rust-social-wide.jpg", "thumbnail": "tse4.mm.bing.net", "width": 2048},
    "commons": {"thumbnail": "thumb.wikimedia.org", "snippet": "Public domain", "authors": "Civil War"},
    "openverse": {
        "image": "staticflickr.com",
        "snippet": "CC BY-SA 2.0",
        "authors": "brdonovan",
        "height": 683,
    },
    "bing_videos": {
        "duration": 14500,
        "published": "2024-04-29",
        "authors": "Harkirat",
        "thumbnail": "OVP.-Svu",
    },
    "duckduckgo_videos": {"duration": 50350, "published": "2023-06-08", "embed": "/embed/BpPEoZW5IiY"},
    "youtube": {"duration": 2840, "authors": "Blind Test & Chill", "snippet": "ce Blind Test Tout Genre"},
    "sepiasearch": {"duration": 42, "published": "2021-08-09", "authors": "KDE", "embed": "/videos/embed/"},
    "bing_news": {
        "published": "2026-11-16T03:13:00+00:00",
        "source": "on MSN",
        "thumbnail": "https://www.bing",
    },
    "duckduckgo_news": {
        "published": "2026-07-10T",
        "source": "TechRepublic",
        "snippet": "puts Rust in the top",
    },
    "google_news": {"published": "2026-11-16T14:00:00+00:00", "source": "The Atlantic"},
    "arxiv": {
        "published": "2022-02-24",
        "authors": "Arnaud Gotlieb",
        "pdf": "/pdf/2202.12139",
        "doi": "10.1109",
    },
    "crossref": {
        "published": "2022-07",
        "source": "Ecology",
        "doi": "10.1093/",
        "snippet": "Communication is",
    },
    "openalex": {"published": "2021-04-01", "source": "Neurocomputing", "authors": "Zhaoyang Niu"},
    "pubmed": {"published": "2026", "doi": "10.1162/IMAG.a.1176", "pdf": "PMC13010356", "source": "Imaging"},
    "semantic_scholar": {"published": "2021", "source": "Neurocomputing", "authors": "G. Zhong"},
    "github": {"snippet": "Mac™. · Python · ★ 3,036", "published": "2014-01-27"},
    "stackexchange": {"snippet": "51 answers, one accepted · python, iterator", "published": "2008-10-23"},
    "mdn": {"snippet": "The Fetch API provides"},
    "yandex": {"snippet": "100% of the crate is documented"},
    "kagi": {"snippet": "Rust is blazingly fast", "published": "2011-06-06"},
    "tavily": {"snippet": "The Power of Architecture"},
    "exa": {"snippet": "A Programmer's Best Friend"},
    "serper": {"snippet": "France finished first"},
    "brave_news": {
        "snippet": "most loved",
        "published": "2023-02-25",
        "source": "Medium",
        "thumbnail": "brave",
    },
    "mastodon": {"snippet": "the other guys. ideal for", "thumbnail": "avatars"},
    "discourse": {"snippet": "As a fan of https://", "published": "2020-04-05"},
    "pkg_go_dev": {"snippet": "Package context defines", "published": "2026-10-20"},
    "photon": {"snippet": "Île-de-France · France", "source": "OpenStreetMap"},
    "open_library": {"authors": "Milton Friedman", "thumbnail": "140808"},
    "internet_archive": {"authors": "Bushong", "snippet": "RADIOLOGIC"},
    "musicbrainz": {"authors": "Giant Giant Sand", "published": "2012-06-11", "snippet": "19 tracks"},
    "itunes": {"authors": "Julie Kummer", "published": "2011-12-27"},
    "tmdb": {"snippet": "22nd century", "thumbnail": "/w185/hEpW"},
    "europe_pmc": {"source": "Sci Rep", "doi": "10.1038/srep05994", "authors": "Martiniano"},
    "zenodo": {"snippet": "Not a long abstract.", "authors": "Lambrechts"},
    "meilisearch": {"snippet": "Feed the starter"},
    "paperless": {"snippet": "some neat hint"},
}
SERVERS = {"discourse": "https://meta.discourse.org", "mediawiki": "https://en.wikipedia.org"}


@pytest.mark.parametrize(("name", "file"), CAPTURES.items())
def test_a_real_response(name, file):
    server, expected = SERVERS.get(name, "https://own.example"), index()[file]["expected"]
    results = read_results(engine_of(name, server), Query("anything"), capture(file))
    assert len(results) == expected["organic"] + (name == "bing_videos")  # that page shows one video twice
    for result, first in zip(results, expected["first"], strict=False):
        link = first["url"] or "/_doc/0"  # Elasticsearch's document has no address of its own
        assert result.url == (server + link if link.startswith("/") else link)
        # These two lose "File:" and ".jpg", and the publisher that `source` repeats.
        shown = {"commons": f"File:{result.title}.jpg", "google_news": f"{result.title} - {result.source}"}
        assert shown.get(name, result.title) == " ".join(first["title"].split())
    assert not [result for result in results if "<span" in result.snippet or "<b>" in result.snippet]
    for field, part in FIRST.get(name, {}).items():
        value = getattr(results[0], field)
        assert value == part if isinstance(part, int) else part in str(value), field


@pytest.mark.parametrize(
    "name", ["duckduckgo", "bing", "brave", "yahoo", "wikipedia", "mwmbl", "brave_api", "searxng"]
)
def test_every_web_result_has_its_snippet(name):
    assert all(result.snippet for result in parse(name, capture(CAPTURES[name])))


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("brave", "what is rust programming language"),
        ("yahoo", "rust programming language"),
        ("serper", "UEFA Champions..."),
    ],
)
def test_related_searches(name, first):
    assert (
        read_findings(ENGINES[name], Query("rust programming"), capture(CAPTURES[name])).related[0] == first
    )


@pytest.mark.parametrize("status", [200, 202, 403])
@pytest.mark.parametrize(
    ("site", "file"),
    [
        ("bing", "bing/turnstile.html"),
        ("duckduckgo", "duckduckgo/html_anomaly.html"),
        ("google", "google/sorry.html"),
    ],
)
def test_a_challenge_is_a_block_whatever_its_status(site, file, status):
    assert {outcome(name, capture(file, status)) for name in ENGINES if name.startswith(site)} == {"blocked"}


@pytest.mark.parametrize(
    ("engine", "name"),
    [("duckduckgo", b"web-result"), ("bing", b"b_algo"), ("brave", b"data-type"), ("yahoo", b"algo-sr")],
)
def test_a_redesigned_page_is_not_mistaken_for_an_empty_one(engine, name):
    redesigned = capture(CAPTURES[engine]).body.replace(name, b"renamed")
    assert outcome(engine, Response(redesigned)) == "unparsable"


def test_an_empty_arxiv_feed():
    assert parse("arxiv", capture("arxiv/empty.xml")) == []


def test_pubmed_fetches_the_ids_that_it_found():
    follow = ENGINES["pubmed"].follow
    assert follow(Query("x"), capture("pubmed/esearch.json")).params["id"] == "41884867,41884779,41884685"
    with pytest.raises(NoResults):
        follow(Query("x"), reply({"esearchresult": {"idlist": []}}))


@pytest.mark.parametrize(
    ("name", "organic", "ad"),
    [
        ("bing_images", "https://travis.media/blog/why-rust/", "https://www.bing.com/aclick?ld=1"),
        ("bing_videos", "https://www.youtube.com/watch?v=gAX3Zj-JGE0", "https://www.bing.com/aclk?ld=1"),
        ("bing_news", "/news/apiclick.aspx", "/aclick"),
        ("youtube", '"videoRenderer"', '"adSlotRenderer"'),
    ],
)
def test_ads_are_dropped(name, organic, ad):
    real = capture(CAPTURES[name])
    edited = real.text.replace(organic, ad, 1 if name in ("bing_news", "youtube") else -1)
    before, after = parse(name, real), parse(name, Response(edited.encode()))
    assert 0 < len(after) < len(before)
    assert all(result in before for result in after)


def containers(node, path=()):
    """The path of every value inside an item."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [path, *(found for key, child in children for found in containers(child, (*path, key)))]


JUNK = st.sampled_from([None, True, -1, 1e300, "", "javascript:x", "\x00<b", [], [None], {}, {"url": {}}])


@pytest.mark.parametrize("name", [name for name, file in CAPTURES.items() if file.endswith(".json")])
@settings(max_examples=8)
@given(data=st.data())
def test_a_malformed_item_costs_only_that_item(name, data):
    real = capture(CAPTURES[name])
    before = parse(name, real)
    first = next(iter(ENGINES[name].items(real)))
    *steps, last = data.draw(st.sampled_from([path for path in containers(first)[1:] if len(path) < 4]))
    for step in steps:
        first = first[step]
    first[last] = data.draw(JUNK)
    try:
        after = parse(name, reply(real.json))
    except UpstreamError:
        after = []
    assert [result for result in before[1:] if result not in after] == []
    assert all(result.url.startswith("http") and isinstance(result.width, int) for result in after)


@settings(max_examples=150)
@given(st.sampled_from(list(CAPTURES)), st.floats(0, 1), st.integers(0, 5000), st.binary(max_size=20))
def test_a_damaged_response_gives_sound_results_or_a_named_failure(engine, where, length, noise):
    body = capture(CAPTURES[engine]).body
    at = int(where * len(body))
    with suppress(UpstreamError):
        for result in parse(engine, Response(body[:at] + noise + body[at + length :])):
            assert result.url.lower().startswith(("http://", "https://"))
            assert result.title
