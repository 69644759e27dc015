"""Research keeps to the visitor's tier and lens."""

import pytest

from tests.harness import Cluster
from tests.harness.sse import research
from tests.harness.upstreams import json_engine

QUESTION = "how long is the Kestrel canal"
FILLER = "Barges carried grain, timber and slate along it until the railway took over that trade. "


@pytest.fixture(scope="module")
def site(web):
    def engine(name, *paths, require=()):
        text = f"<article><p>The Kestrel canal is 41 kilometres long.</p><p>{FILLER * 4}</p></article>"
        results = [{"url": web.serve(path, text), "title": QUESTION} for path in paths]
        return json_engine(name, web.serve(f"/{name}", {"results": results}), *require)

    config = (
        engine("open", "/docs/canal", "/blog/canal")
        + engine("archive", "/deeds/canal", require=['require "user"'])
        + f'fetch {{ allow "{web.address}"; }}\nlens "docs" {{ sites "127.0.0.1/docs"; }}\n'
    )
    with Cluster(["gateway", "search-worker", "research-agent"], config) as cluster:
        yield cluster


def folders_in_research(site, **options):
    sent = "".join(event.data for event in research(site, QUESTION, **options))
    return {folder for folder in ("docs", "blog", "deeds") if f"/{folder}/canal" in sent}


def test_a_guest_gets_nothing_of_a_private_engine_even_after_a_member_has_asked(site):
    member = {"X-API-Key": site.token("member", "user")}
    assert "deeds" in folders_in_research(site, headers=member)
    assert folders_in_research(site) == {"docs", "blog"}
    assert site.request("/api/v1/research", {"q": QUESTION, "engines": "archive"}).status == 401


def test_research_reads_only_the_sites_of_its_lens(site, web):
    assert folders_in_research(site, lens="docs") == {"docs"}
    assert web.seen("/open")[-1].query["q"].endswith(" site:127.0.0.1/docs")
