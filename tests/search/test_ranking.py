"""Merging, the query's operators, site rules and the check for unrelated batches."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import ranking
from fourgot.messages.search import Lens, Result
from fourgot.web.sites import site_pattern
from fourgot.web.urls import identity
from fourgot_search.ranking.merging import Merger, SiteRules, Voter
from fourgot_search.ranking.operators import MAX_LENS_LENGTH, Operators
from fourgot_search.ranking.relevance import is_confirmed, looks_related
from tests.search.captures import capture, parse


def voter(engine, weight=1, index=None, category="general"):
    return Voter(engine, category, weight, index or engine)


def pages(*sites):
    return [Result(f"https://{site}/", site) for site in sites]


def merge(*batches, query="anything", rules=None):
    visitors = SiteRules({site_pattern(site): rule for site, rule in (rules or {}).items()})
    merger = Merger(Operators(query), SiteRules({}), visitors)
    for batch in batches:
        merger.add(*batch)
    return merger.take()[0]


def titles(hits):
    return [hit.result.title for hit in hits]


@pytest.mark.parametrize(
    "url",
    [
        "http://example.com/a?id=1",
        "https://www.example.com/a/?id=1",
        "https://Example.COM/a?id=1#part",
        "https://example.com/a?utm_source=x&id=1&fbclid=y",
    ],
)
def test_links_to_one_page_merge(url):
    assert identity(url) == identity("https://example.com/a?id=1")


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/A?id=1",
        "https://example.com/a?id=2",
        "https://example.com/a",
        "https://example.com/a?id=1&ref=main",
        "https://example.com/a?id=1&_gallery=2",
        "https://m.example.com/a?id=1",
        "https://example.com:8443/a?id=1",
        "https://example.com/a/index.html?id=1",
    ],
)
def test_other_links_stay_apart(url):
    assert identity(url) != identity("https://example.com/a?id=1")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("a.example/wiki/Harn's", "a.example/wiki/Harn%27s", True),
        ("a.example/caf%c3%a9", "a.example/cafe\u0301", True),
        ("a.example/%7Eme/C%2B%2B", "a.example/~me/C++", True),
        ("a.example:443/a/./b/../c", "A.example./a/c", True),
        ("bücher.example", "xn--bcher-kva.example/", True),
        ("a.example/?q=a%20b&p=%2F", "a.example/?p=/&q=a+b&", True),
        ("a.example/#/", "a.example/#top", True),
        ("a.example/#/a", "a.example/#/b", False),
        ("a.example/#!a", "a.example/#!b", False),
        ("a.example/a%2Fb", "a.example/a/b", False),
        ("a.example/%2527", "a.example/%27", False),
        ("a.example/?q=a%26b", "a.example/?q=a&b", False),
        ("a.example/?q=c%2B%2B", "a.example/?q=c++", False),
        ("a.example/%E9", "a.example/%E8", False),
    ],
)
def test_spellings_of_one_address_merge_and_no_others(one, other, same):
    assert (identity(f"https://{one}") == identity(f"https://{other}")) is same


@given(st.lists(st.sampled_from(["www.", "a", "b-1", ".", "..", "/", "_"]), max_size=8).map("".join))
def test_an_anchor_changes_no_address(rest):
    assert identity(f"https://{rest}") == identity(f"https://{rest}#top")


@pytest.mark.parametrize(
    ("site", "covered", "spared"),
    [
        ("a.example/blog", "www.a.example/Blog/2026", "a.example/blogger"),
        ("https://a.example/blog/*", "en.a.example/blog?page=2", "a.example/"),
        ("a.example/*/amp", "a.example/news/amp", "a.example/news"),
        ("a.example/watch?v=1", "a.example/watch?v=1&t=2", "a.example/watch?v=12"),
        ("a.example/wiki/Café_[x]", "a.example/wiki/Caf%C3%A9_%5Bx%5D", "a.example/wiki/Café_x"),
        ("app.example/#/a", "app.example/#/a/1", "app.example/#/b"),
        ("a.example/blog#top", "a.example/blog#/post", "a.example/#/blog"),
        ("pinterest.*", "de.pinterest.co.uk/", "notpinterest.com/pinterest.com"),
        ("*://*.pinterest.*/*", "pinterest.de/", "a.example/"),
        ("*shop*.example", "my-shop24.example/", "shop.test/"),
    ],
)
def test_a_rule_takes_a_path_and_wildcards(site, covered, spared):
    pattern = site_pattern(site)
    rules = SiteRules({pattern: "block"})
    assert (rules.of(f"https://{covered}"), rules.of(f"https://{spared}")) == ("block", None)
    assert site_pattern(pattern) == pattern


def test_a_merged_result_keeps_the_best_of_each_version():
    first = Result("http://a.example/?utm_source=x", "A long title that was …", "Short.")
    second = Result(
        "https://a.example/", "A long title, whole", "A snippet that says more.", published="2026"
    )
    (hit,) = merge((voter("one", weight=2), [first]), (voter("two"), [second]))
    assert hit.result == second
    assert hit.engines == ["one", "two"]


def test_agreement_beats_one_top_place_unless_the_engines_share_an_index():
    def order(index):
        copies = [(voter(name, index=index), pages(f"only-{name}", "agreed")) for name in ("b", "c")]
        return titles(merge((voter("a"), pages("only-a")), *copies))

    assert order(index=None)[0] == "agreed"
    assert order(index="shared")[-1] == "agreed"


def test_a_heavier_engine_counts_for_more():
    assert titles(merge((voter("a"), pages("a1")), (voter("b", 2), pages("b1", "b2")))) == ["b1", "b2", "a1"]


def test_an_engine_cannot_vote_twice_for_a_page():
    (hit,) = merge((voter("a"), pages("x", "www.x")))
    assert (hit.engines, hit.positions) == (["a"], [1])


def test_pictures_on_one_page_stay_apart():
    pictures = [Result("https://a.example/", "A", image=f"https://a.example/{n}.jpg") for n in (1, 2, 1)]
    assert len(merge((voter("a", category="images"), pictures))) == 2


def test_site_rules_reorder_and_the_most_specific_wins():
    sites = ("low.example", "plain.example", "docs.low.example", "notlow.example", "xn--bcher-kva.example")
    rules = {"https://www.Low.example/": "lower", "docs.low.example": "raise", "bücher.example": "pin"}
    hits = merge((voter("a"), pages(*sites)), rules=rules)
    assert titles(hits) == [sites[4], sites[2], sites[1], sites[3], sites[0]]
    assert [hit.rule for hit in hits] == ["pin", "raise", None, None, "lower"]


def test_results_that_show_a_quoted_phrase_rank_first():
    results = [
        Result("https://a.example/", "Checker for what you borrow"),
        Result("https://b.example/", "Borrow checkers"),
        Result("https://c.example/", "Notes", "On the Borrow-Checker."),
    ]
    hits = merge((voter("a"), results), (voter("b"), results[:2]), query="rust “borrow checker”")
    assert [hit.result for hit in hits] == [results[2], results[0], results[1]]


@pytest.mark.parametrize(
    ("query", "url", "text", "admitted"),
    [
        ("a site:example.com", "https://docs.example.com/", "", True),
        ("a site:example.com", "https://notexample.com/", "", False),
        ("a site:example.com", "https://example.com.evil.example/example.com", "", False),
        ("a site:example.com", "https://example.com@evil.example/", "", False),
        ("a SITE:https://www.Example.com/", "https://example.com:8443/x", "", True),
        ("a site:.edu", "https://mit.edu/", "", True),
        ("a site:one.example site:two.example", "https://two.example/", "", True),
        ("a site:example.com/docs", "https://example.com/blog/docs", "", False),
        ("a site:example.com/docs", "https://example.com/docs/x", "", True),
        ("a -site:example.com", "https://www.example.com/", "", False),
        ("a -site:example.com", "https://other.example/", "", True),
        ("(site:a.example OR site:b.example) tides", "https://b.example/", "", True),
        ("tides (site:a.example OR site:b.example)", "https://c.example/", "", False),
        ("tides site:a.example OR filetype:pdf", "https://c.example/x.pdf", "", True),
        ("(site:a.example -car) OR (site:b.example car)", "https://b.example/", "car", True),
        ("(site:a.example -car) OR (site:b.example car)", "https://a.example/", "car", False),
        ("tides -(site:a.example OR site:b.example)", "https://b.example/", "", False),
        ("tides (moon OR site:a.example)", "https://c.example/", "", True),
        ("(site:a.example)OR(site:b.example) tides", "https://b.example/", "", True),
        ("portland or site:a.example", "https://b.example/", "", False),
        ("a (site:a.example OR site:b.example", "https://b.example/", "", True),
        ("a site:a.example/Rust_(film)", "https://a.example/Rust_(film)", "", True),
        ("a filetype:PDF", "https://example.com/x.pdf?download=1", "", True),
        ("a filetype:pdf", "https://example.com/pdf?x.pdf", "", False),
        ("jaguar -car", "https://example.com/", "A Car, fast", False),
        ("jaguar -car", "https://example.com/", "A carnivore", True),
        ("ideas -pinterest", "https://pinterest.com/", "", False),
        ("paris -cafe", "https://example.com/", "Un Café", False),
        ("tutorial -c++", "https://example.com/", "Learn C", True),
        ("tutorial -c++", "https://example.com/", "Learn C++", False),
        ('rust -"video game"', "https://example.com/", "the video game", False),
        ('rust -"video game"', "https://example.com/", "a game on video", True),
        ("天気 -東京", "https://example.com/", "今日の東京の天気", False),
    ],
)
def test_operators_admit_what_they_say(query, url, text, admitted):
    assert Operators(query).admit(Result(url, "Title", text)) is admitted


@pytest.mark.parametrize(
    "query",
    ["c++", "-5 + 3", "foo!", "std::vector", "git push --force", "e-mail", "a - b", "-Wall", "site:",
     '27" screen', '"ls -la"', "website:example.com", "f(x) = (a + b)", "(cats OR dogs) food", "portland OR",
     "OR gate", "a) b (c", ":-(", "(" * 50],
)  # fmt: skip
def test_ordinary_queries_stay_ordinary(query):
    operators = Operators(query)
    assert operators.terms == query
    assert operators.admit(Result("https://other.example/", query))


def test_engines_that_know_no_operators_get_only_the_words():
    assert Operators('site:a.example rust "a b" -game filetype:pdf').terms == 'rust "a b"'
    assert (
        Operators("(site:a.example OR site:b.example) (neap OR spring) tides").terms
        == "(neap OR spring) tides"
    )


def test_a_long_lens_is_sent_as_far_as_it_fits():
    operators = Operators("tides", Lens("long", tuple(f"site{number}.example" for number in range(100))))
    assert 300 < len(operators.full) <= MAX_LENS_LENGTH
    assert operators.admit(Result("https://site99.example/", "A"))


@given(
    st.lists(
        st.sampled_from(
            ["site:", "-", '"', " ", "filetype:", "a", ".", "/", "é", "東", "*", "(", ")", " OR "]
        )
        | st.text()
    )
)
def test_any_query_can_be_applied(parts):
    operators = Operators("".join(parts))
    result = Result("https://a.example/a", "a")
    assert operators.admit(result) in (True, False)
    assert 0 <= operators.phrases_in(result) <= len(operators.typed)
    assert looks_related(operators.terms, [Result("https://a.example/", operators.terms)])


SITES = st.lists(st.sampled_from([f"{www}{site}" for site in "abcdefgh" for www in ("", "www.")]), max_size=8)


@given(st.lists(SITES, min_size=1, max_size=4), st.randoms())
def test_merging_loses_nothing_repeats_nothing_and_ignores_the_order_of_arrival(lists, random):
    batches = [(voter(f"e{number}"), pages(*sites)) for number, sites in enumerate(lists)]
    rules = {"a": "pin", "b": "lower"}
    hits = merge(*batches, rules=rules, query='"c"')
    assert hits == merge(*random.sample(batches, len(batches)), rules=rules, query='"c"')
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)

    merger, streamed = Merger(Operators("x"), SiteRules({}), SiteRules({})), []
    for batch in batches:
        merger.add(*batch)
        streamed += merger.take()[0]
    expected = sorted({site[-1] for sites in lists for site in sites})
    assert sorted(title[-1] for title in titles(hits)) == expected
    assert sorted(title[-1] for title in titles(streamed)) == expected


def test_fusion_is_at_least_as_good_as_searxngs_on_judged_runs():
    assert ranking.mean_ndcg(ranking.fourgot) >= 0.4365


@pytest.fixture(scope="module")
def rust():
    return parse("bing", capture("bing/web_results.html"))


@pytest.mark.parametrize(
    "query",
    ["rust", "rust programming", "rsut progamming", "Rust Programmierung", "what is rust",
     "rust 语言 programming", "rustlang", "?!"],
)  # fmt: skip
def test_a_batch_about_the_query_looks_related(rust, query):
    assert looks_related(query, rust)


@pytest.mark.parametrize(
    "query",
    ["sourdough starter", "how to tie a tie", "rust stains on a bathtub", "東京の天気", "погода в Москве"],
)
def test_a_batch_about_something_else_or_only_the_first_word_does_not(rust, query):
    assert not looks_related(query, rust)


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("東京の天気予報", "今日の天気 - 東京都"),
        ("서울 날씨", "서울의 날씨는"),
        ("munchen cafe", "Café in München"),
    ],
)
def test_other_scripts_and_accents_look_related(query, title):
    assert looks_related(query, [Result("https://a.example/", title)])


def test_other_engines_decide_about_a_doubted_batch(rust):
    bread = [Result("https://bread.example/", "Sourdough starter")]
    assert not is_confirmed("sourdough starter", "all", rust, [bread])
    assert is_confirmed("ржавчина язык", "all", rust, [pages("rust.example")])  # they translated it too
    assert is_confirmed("sourdough starter", "all", rust, [bread + rust[:3]])  # they found the same pages


def test_with_no_other_engine_only_a_likely_translation_is_kept(rust):
    assert not is_confirmed("sourdough starter", "all", rust, [])
    assert is_confirmed("ржавчина язык", "all", rust, [])
    assert is_confirmed("rost sprache", "de", rust, [])


@pytest.mark.parametrize(
    "query",
    [
        "site:a.example or site:b.example tides",
        "tides (site:a.example | site:b.example)",
        "tides AND site:a.example",
    ],
)
def test_the_words_that_join_operators_are_not_searched_for(query):
    assert Operators(query).terms == "tides"
