"""The real `4got serve`, with the four big engines replaying what they really sent."""

import subprocess
from urllib.parse import urlsplit

import pytest

from fourgot.config.load import DEFAULTS
from tests.harness import Instance
from tests.harness.support import ROOT
from tests.harness.upstreams import QUERY, REPLAYS, replay

SHIPPED = {
    str(path.relative_to(DEFAULTS)): path
    for path in DEFAULTS.rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
}
WRAPPERS = ("bing.com", "duckduckgo.com", "search.yahoo.com", "search.brave.com")


@pytest.mark.parametrize("workers", [1, 2])
def test_four_engines_give_one_merged_list(web, workers):
    plugins = {name: path for name, path in SHIPPED.items() if name.startswith("plugins/")}
    with Instance(replay(web), plugins, arguments=["--workers", str(workers)]) as instance:
        assert len(instance.children("fourgot_search")) == workers
        assert instance.request("/readyz").status == 200
        for _ in range(2 * workers):
            found = instance.search(QUERY)
            assert found["unresponsive_engines"] == []
            results = [(urlsplit(result["url"]), result["engines"]) for result in found["results"]]
            (credited,) = [
                engines
                for url, engines in results
                if url.hostname.removeprefix("www.") == "rust-lang.org" and url.path in ("", "/")
            ]
            assert len(credited) >= 3
            assert {engine for _, engines in results for engine in engines} == set(REPLAYS)
            assert not [url for url, _ in results if url.hostname.endswith(WRAPPERS)]
        assert "rust-lang.org" in instance.request("/search", {"q": QUERY}).text
        assert "rust" not in (instance.log + instance.request("/metrics").text).lower()


def test_the_data_folder_of_a_clone_is_what_make_data_writes():
    # As git has it, since an operator may have edited the files. `4got plugin new` adds the types.
    for name in (name for name in SHIPPED if "/types/" not in name):
        tracked = subprocess.run(["git", "show", f":./data/{name}"], cwd=ROOT, capture_output=True).stdout
        assert (tracked or (ROOT / "data" / name).read_bytes()) == SHIPPED[name].read_bytes(), name
