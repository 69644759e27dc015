"""Each plugin of the project's own registry, installed from it and so held to what it asks for."""

import json
import shutil
from datetime import UTC, datetime, timedelta

from fourgot.messages.plugins import BROWSE_PLUGINS, CHANGE_PLUGIN, Change, Changed, EngineReply, ToolReply
from fourgot_plugins.registry.publishing import write_index
from fourgot_plugins.registry.sources import OWN_FOLDER
from tests.harness.support import ROOT
from tests.plugins.support import SECRET, result


async def install(runners, name, config=""):
    await runners.install(f'plugin "{name}" {{ config {{\n{config}\n}}; }}')
    (listing,) = [
        e for e in (await runners.bus.call(BROWSE_PLUGINS, None, timeout=30)).listings if e.name == name
    ]
    change = Change("install", name, listing.registry, listing.digest)
    assert await runners.bus.call(CHANGE_PLUGIN, change, timeout=30) == Changed()
    assert [(info.state, info.error, info.warnings) for info in await runners.info(name)] == [
        ("active", "", ())
    ]


async def links(runners, *urls):
    return [each.url for each in await runners.on_result(*map(result, urls))]


async def answer(runners, plugin, query):
    return next(((each.text, each.note, each.url) for each in await runners.on_answer(plugin, query)), None)


async def test_the_index_is_current_and_each_plugin_is_tested_and_listed(tmp_path):
    copy = shutil.copytree(OWN_FOLDER, tmp_path / "registry")
    index = await write_index(copy)
    assert (copy / "index.json").read_text() == (OWN_FOLDER / "index.json").read_text()
    for name in index.plugins:
        assert f"test_{name}" in globals()
        assert f"| `{name}` |" in (ROOT / "docs/installing-plugins.md").read_text()


async def test_archive_links(runners):
    await install(runners, "archive_links", 'sites "Gone.example"')
    assert await links(
        runners, "http://www.geocities.com/a?b", "https://gone.example/", "https://example.com/"
    ) == [
        "https://web.archive.org/web/2008/http://www.geocities.com/a?b",
        "https://web.archive.org/web/2/https://gone.example/",
        "https://example.com/",
    ]
    assert (await answer(runners, "archive_links", "Archive: lua.org/a"))[
        2
    ] == "https://web.archive.org/web/2/lua.org/a"
    assert await answer(runners, "archive_links", "archive of our own") is None


async def test_blocklist(runners, site):
    lines = "\ufeff# A list\r\n0.0.0.0 Hosts.example # why\r\n*://*.farm.example/*\r\n||ads.example^\r\nplain.example\r\n"
    url = site.serve("/blocklist", lines + "*://fine.example/one/page*\r\n127.0.0.1 localhost\r\n")
    blocked = [f"https://{host}.example/" for host in ("hosts", "www.farm", "ads", "a.plain")]
    shown = ["https://fine.example/", "https://kept.plain.example/", "https://notplain.example/"]
    await install(runners, "blocklist", f'url "{url}"; keep "kept.plain.example"')
    assert await links(runners, *blocked, *shown) == shown
    await runners.reload()
    assert await links(runners, *blocked, *shown) == shown
    assert len(site.seen("/blocklist")) == 1

    site.serve("/blocklist", "", status=503)
    await runners.update(f'plugin "blocklist" {{ config {{ url "{url}"; hours 0; }}; }}')
    assert await links(runners, *blocked) == []
    assert len(site.seen("/blocklist")) == 2


async def test_a_long_blocklist_outlasts_its_host_and_one_too_long_says_so(runners, site):
    url = site.serve("/long", "".join(f"0.0.0.0 tracker-number-{n}.example\n" for n in range(110_000)))
    await install(runners, "blocklist", f'url "{url}"; hours 0')
    site.serve("/long", "", status=503)
    await runners.reload()
    assert await links(runners, *(f"https://tracker-number-{n}.example/" for n in (0, 3000, 109_999))) == []
    site.serve("/long", "a.example\n" * 600_000)
    assert "over 5 MB" in (await runners.reload())["blocklist"].error


async def test_colour(runners):
    await install(runners, "colour")
    orange = "#ff8800 = rgb(255, 136, 0) = hsl(32, 100%, 50%)"
    for query in ("#F80", "color #ff8800", "rgb(255, 136, 0) to hex", "hsl(32deg 100% 50%)"):
        assert (await answer(runners, "colour", query))[0] == orange
    assert await answer(runners, "colour", "#777777") == (
        "#777777 = rgb(119, 119, 119) = hsl(0, 0%, 47%)",
        "Contrast: 4.48 with white, 4.69 with black",
        "",
    )
    assert (await answer(runners, "colour", "#663399"))[0].endswith("hsl(270, 50%, 40%)")
    for query in ("facade", "#rust", "rgb(256, 0, 0)", "rgb 1 2"):
        assert await answer(runners, "colour", query) is None


async def test_elsewhere(runners):
    await install(runners, "elsewhere", 'links "Q&A = https://qa.example/?a=1&q=%s"')
    page = await runners.on_render("<main></main>", query='100% "x"')
    assert (
        '<a href="https://qa.example/?a=1&amp;q=100%25%20%22x%22" rel="noreferrer">Q&amp;A</a></nav></main>'
        in page
    )


async def test_freshness(runners):
    def published(days_ago):
        return (datetime.now(UTC) - timedelta(days_ago)).isoformat(timespec="seconds")

    await install(runners, "freshness")
    results = [result(f"https://example.com/{n}") for n in range(10)]
    results[2].published, results[3].published, results[6].published = "2009", published(-400), published(1)
    results[9].url = f"https://example.com/{published(2)[:10].replace('-', '/')}/story"
    assert await runners.on_rank(*results) == [0, 1, 2, 6, 3, 4, 5, 9, 7, 8]
    assert (await runners.on_rank(*results, query="Latest release"))[:3] == [6, 9, 0]


async def test_front_ends(runners):
    await install(runners, "front_ends", 'youtube "https://tube.example/"; reddit "https://red.example"')
    rewritten = {
        "https://m.youtube.com/watch?v=a#t": "https://tube.example/watch?v=a#t",
        "https://youtu.be/a?t=3": "https://tube.example/watch?v=a&t=3",
        "https://old.reddit.com/r/lua": "https://red.example/r/lua",
        "https://x.com/lua": "https://x.com/lua",
        "https://studio.youtube.com/": "https://studio.youtube.com/",
    }
    assert await links(runners, *rewritten) == list(rewritten.values())


async def test_kiwix(runners, site):
    page = """<div class="results"><ul><li><a href="/kiwix/content/wiki/A/Lua">
        Lua </a><cite>A <b>language</b></cite><div class="informations">9 words</div></li></ul></div>
        <div class="footer"><ul><li><a href="/kiwix/search?start=20">3</a></li></ul></div>"""
    site.serve("/kiwix/search", page)
    await install(runners, "kiwix", f'url "{site.url}/kiwix/"; book "Café C++.zim"')
    found = result(f"{site.url}/kiwix/content/wiki/A/Lua", "Lua", snippet="A language")
    assert await runners.on_engine("kiwix", "a&b", page=2) == EngineReply([found])
    assert site.seen("/kiwix/search")[0].query == {
        "content": "Cafe_Cplusplus",
        "pattern": "a&b",
        "start": "10",
        "pageLength": "10",
    }


async def test_linkding(runners, site):
    bookmark = {"url": "https://lua.org/", "title": "", "description": "Small", "tag_names": ["code"]}
    site.serve("/api/bookmarks/", {"results": [bookmark]})
    await install(runners, "linkding", f'url "{site.url}/"; token env="PLUGIN_TOKEN"')
    found = result("https://lua.org/", "https://lua.org/", snippet="Small #code")
    assert await runners.on_engine("linkding", "#code", page=2) == EngineReply([found])
    (seen,) = site.seen("/api/bookmarks/")
    assert (seen.query, seen.headers["Authorization"]) == (
        {"q": "#code", "limit": "10", "offset": "10"},
        f"Token {SECRET}",
    )
    site.serve("/api/bookmarks/", {"detail": "Invalid token."}, status=401)
    assert (await runners.on_engine("linkding", "a")).error == "linkding gave no bookmarks (HTTP 401)"


async def test_notes(runners):
    async def titles(words):
        found = await runners.on_tool("notes", "find_notes", words=words)
        return [note.partition(" (")[0] for note in found.text.split("\n\n")]

    await install(runners, "notes")
    for title, text in (("Boiler", "Old"), ("boiler", "Serviced in März"), ("Car", "Serviced in May")):
        assert (await runners.on_tool("notes", "save_note", title=title, text=text)).error == ""
    await runners.reload()
    assert await titles("serviced märz?") == ["boiler", "Car"]
    assert await runners.on_tool("notes", "save_note", title="Car") == ToolReply(error="text is missing")
    await runners.on_tool("notes", "save_note", title="Car", text="")
    assert await titles("") == ["boiler"]
    assert await titles("garden") == ["No note matches."]


async def test_open_access(runners, site):
    site.serve(
        "/v2/10.1000/free", {"best_oa_location": {"url": "https://free.example/", "url_for_pdf": None}}
    )
    site.serve("/v2/10.1000/closed", {"best_oa_location": None})
    await install(runners, "open_access", f'email "me@example.com"; api "{site.url}/v2"')
    closed = [result(doi="10.1000/closed"), result(doi="10.1000/unknown"), result()]
    free = result("https://free.example/", snippet="Open access", doi="10.1000/free")
    assert await runners.on_result(result("https://journal.example/doi/10.1000/free/full"), *closed) == [
        free,
        *closed,
    ]
    assert site.seen("/v2/10.1000/free")[0].query == {"email": "me@example.com"}


async def test_package_version(runners, site):
    versions = [
        {
            "versionKey": {"name": "@a/b", "version": version},
            "publishedAt": "2026-03-04T05:06:07Z",
            "isDefault": latest,
        }
        for version, latest in (("1.9.0", True), ("2.0.0-beta", False))
    ]
    site.serve("/v3/systems/npm/packages/@a/b", json.dumps({"versions": versions}))
    await install(runners, "package_version", f'api "{site.url}/v3"')
    assert await answer(runners, "package_version", "NPM @a/b latest version") == (
        "@a/b 1.9.0",
        "The latest version, published 2026-03-04",
        "https://deps.dev/npm/%40a%2Fb",
    )
    asked = len(site.requests)
    for query in ("npm unknown", "my secret", "npm is slow today"):
        assert await answer(runners, "package_version", query) is None
    assert len(site.requests) == asked + 1


async def test_shortcuts(runners):
    await install(runners, "shortcuts", 'rules "k8s = kubernetes" "@py=site:docs.python.org 100%"')
    assert await runners.on_search("K8s @py k8sx") == "kubernetes site:docs.python.org 100% k8sx"


async def test_variety(runners):
    await install(runners, "variety")
    results = [
        result(f"https://{host}.example/{n}") for n, host in enumerate(["a", "www.a", "a", "b", "a", "c"])
    ]
    assert await runners.on_rank(*results) == [0, 1, 3, 5, 2, 4]
    assert await runners.on_rank(*results, query="site:example x") == list(range(6))
