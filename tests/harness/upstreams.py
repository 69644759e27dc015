"""The four big web engines, replayed from real responses to "rust programming"."""

from tests.harness.support import reference

QUERY = "rust programming"

# Each engine's path and capture. Bing's batch is discarded for a query that its results do not match.
REPLAYS = {
    "duckduckgo": ("/html/", "duckduckgo/html_results.html"),
    "bing": ("/search", "bing/web_results.html"),
    "brave": ("/search", "brave/web_results.html"),
    "yahoo": ("/search", "yahoo/web_results.html"),
}


def upstream_path(engine):
    """Where `engine` is asked, for `Web.seen` or to serve something else there."""
    return f"/{engine}{REPLAYS[engine][0]}"


def replay(web, engines=tuple(REPLAYS), delays=None):
    """Serve the captures on `web`, and give the KDL that points the engines at it, unpaced."""
    blocks = []
    for engine in engines:
        page = reference(f"data/captures/{REPLAYS[engine][1]}").read_bytes()
        web.serve(upstream_path(engine), page, delay=(delays or {}).get(engine, 0))
        blocks.append(f'engine "{engine}" {{ base-url "{web.url}/{engine}"; min-interval-seconds 0; }}\n')
    return "".join(blocks)


def json_engine(name, url, *settings):
    """The KDL for an engine at `url` that answers {"results": [{"url", "title", "content"}]}."""
    lines = [
        'type "json"',
        f'url "{url}?q={{query}}"',
        'results "results"; link "url"; title "title"; snippet "content"',
        *settings,
    ]
    return f'engine "{name}" {{ {"; ".join(lines)}; }}\n'
