from tests.harness import Instance, eventually
from tests.harness.upstreams import json_engine
from tests.plugins.support import SHIPPED, each_result


def test_the_first_search_has_the_shipped_plugins_and_a_saved_file_joins_them(web):
    found = [{"url": url, "title": "Title"} for url in ("https://a.example/?gclid=1", "https://taboola.com/")]
    engine = json_engine("local", web.serve("/engine", {"results": found}), "min-interval-seconds 0")
    files = {f"plugins/{file.name}": file for file in SHIPPED.glob("*.lua")}
    with Instance(engine, files, arguments=["--watch"]) as instance:

        def search():
            return [(result["url"], result["title"]) for result in instance.search("title")["results"]]

        def save_and_search():
            if "loaded plugins: block_ads, mine" not in instance.log:  # the watcher may not have begun
                instance.write("plugins/mine.lua", each_result('result.title = "Mine"'))
            return search()

        assert search() == [("https://a.example/", "Title")]
        eventually(lambda: save_and_search() == [("https://a.example/", "Mine")])
