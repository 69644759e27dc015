"""The built-in engines, and the real responses of their upstreams."""

import json
from functools import cache

from msgspec.structs import replace

from fourgot_search.catalogue.loading import built_in, make_engine
from fourgot_search.catalogue.parsing import read_results
from fourgot_search.engines import Query, Response, UpstreamError
from tests.harness import reference
from tests.search.samples import SERVER


def engine_of(name, server=SERVER):
    """`server` is its `base-url`, if it needs one."""
    definition = built_in()[name]
    if "base-url" in definition.lacks:
        definition = definition._replace(settings=replace(definition.settings, base_url=server))
    return make_engine(name, definition)


ENGINES = {name: engine_of(name) for name in built_in()}
IN_JSON = (
    "brave_api", "commons", "crossref", "discourse", "duckduckgo_images", "duckduckgo_news",
    "duckduckgo_videos", "elasticsearch", "europe_pmc", "exa", "github", "gitlab", "internet_archive",
    "itunes", "kagi", "mastodon", "mdn", "mediawiki", "meilisearch", "musicbrainz", "mwmbl", "nominatim",
    "open_library", "openalex", "openverse", "paperless", "photon", "radio_browser", "searxng",
    "semantic_scholar", "sepiasearch", "serper", "stackexchange", "tavily", "tmdb", "zenodo",
)  # fmt: skip
IN_HTML = ("bing_images", "bing_videos", "brave_news", "pkg_go_dev", "yandex")
CAPTURES = {
    **{name: f"{name}/results.json" for name in IN_JSON},
    **{name: f"{name}/results.html" for name in IN_HTML},
    **{name: f"{name}/web_results.html" for name in ("bing", "brave", "yahoo")},
    **{name: f"{name}/results.xml" for name in ("arxiv", "google_news")},
    "bing_news": "bing_news/results_rss.xml",
    "duckduckgo": "duckduckgo/html_results.html",
    "pubmed": "pubmed/efetch.xml",
    "wikipedia": "wikipedia/search.json",
    "youtube": "youtube/innertube_results.json",
}


@cache
def index():
    """Each capture's origin, query and expected results."""
    return {entry["file"]: entry for entry in json.loads(reference("data/captures/index.json").read_text())}


def capture(file, status=200):
    return Response(reference(f"data/captures/{file}").read_bytes(), status)


def reply(body):
    return Response((body if isinstance(body, str) else json.dumps(body)).encode())


def parse(engine, response, query="anything"):
    return read_results(ENGINES[engine], Query(query), response)


def outcome(engine, response):
    try:
        return "ok" if parse(engine, response) else "empty"
    except UpstreamError as failure:
        return failure.outcome
