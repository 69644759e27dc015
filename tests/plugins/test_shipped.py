"""The plugins that 4got ships, and the examples in its guide."""

import re

from fourgot.config.load import load_config
from tests.harness.support import ROOT
from tests.plugins.support import SHIPPED, result

GUIDE = (ROOT / "docs/plugins.md").read_text()
EXAMPLES = ("mark_pdfs", "counter", "abbreviations", "archived", "banner", "greeting")


def shipped(*names):
    return {name: SHIPPED / f"{name}.lua" for name in names}


def example(name):
    return re.search(rf"```lua\n(-- plugins/{name}\.lua\n.*?)```", GUIDE, re.DOTALL)[1]


async def links(runners, urls):
    return [kept.url for kept in await runners.on_result(*map(result, urls))]


async def test_two_are_on_and_two_are_off(runners):
    plugins = await runners.install(**{file.stem: file for file in SHIPPED.glob("*.lua")})
    assert {id: plugin.state for id, plugin in plugins.items()} == {
        "block_ads": "active",
        "enrich_github": "off",
        "rewrite_hosts": "off",
        "strip_tracking": "active",
    }
    await runners.announced("on_result")


async def test_the_ad_blocker(runners):
    extra = 'extra "https://www.Pasted.example/" "*.star.example" "a.example, b.example/promo/"'
    await runners.install(f'plugin "block_ads" {{ config {{ {extra}; }}; }}', **shipped("block_ads"))
    ads = [
        "https://doubleclick.net",
        "http://AD.G.DoubleClick.net.:8080/x",
        "https://news.example@taboola.com/",
        "https://www.facebook.com/ads",
        "https://m.facebook.com/Ads/library?id=1",
        "https://pasted.example/x",
        "https://sub.star.example/",
        "https://a.example/",
        "https://b.example/promo",
    ]
    others = [
        "https://notdoubleclick.net/",
        "https://doubleclick.net.example/",
        "https://example.com/?from=doubleclick.net",
        "https://www.facebook.com/adsense-tips",
        "https://www.facebook.com/",
        "https://b.example/",
    ]
    assert await links(runners, ads + others) == others


async def test_the_tracking_remover(runners):
    await runners.install('plugin "strip_tracking" { config { extra "Ref"; }; }', **shipped("strip_tracking"))
    cleaned = {
        "https://a.example/p?utm_source=x&UTM_Medium=y": "https://a.example/p",
        "https://a.example/p?id=1&fbclid=x&q=a%20b+c#top": "https://a.example/p?id=1&q=a%20b+c#top",
        "https://a.example/p?ref&gclid=1#top": "https://a.example/p#top",
    }
    untouched = ["https://a.example/?q=utm_source&&x", "https://a.example/#/app?utm_source=x"]
    assert await links(runners, [*cleaned, *untouched]) == [*cleaned.values(), *untouched]


async def test_the_host_rewriter(runners):
    hosts = '"reddit.com" "old.reddit.com"; "youtube.com" "http://videos.example:3000/";'
    settings = f'plugin "rewrite_hosts" {{ enabled true; config {{ {hosts} }}; }}'
    await runners.install(settings, **shipped("rewrite_hosts"))
    rewritten = {
        "https://www.reddit.com/r/lua?x=1#c": "https://old.reddit.com/r/lua?x=1#c",
        "https://youtube.com/watch?v=1": "http://videos.example:3000/watch?v=1",
        "https://music.youtube.com/": "https://music.youtube.com/",
    }
    assert await links(runners, rewritten) == list(rewritten.values())


async def test_the_github_enricher(runners, site):
    site.serve("/repos/lua/lua", {"stargazers_count": 9140, "language": "C", "archived": False})
    site.serve("/repos/old/notes", {"stargazers_count": 12, "language": None, "archived": True})
    site.serve("/repos/odd/reply", "<html>")
    settings = f'plugin "enrich_github" {{ enabled true; config {{ api "{site.url}"; }}; }}'
    await runners.install(settings, **shipped("enrich_github"))
    paths = ["lua/lua", "old/notes/", "odd/reply", "no/such", "lua/lua/issues/1", "topics/lua"]
    enriched = await runners.on_result(*(result(f"https://github.com/{p}", snippet="Text") for p in paths))
    assert [one.snippet for one in enriched] == ["★ 9.1k · C · Text", "★ 12 · archived · Text", *["Text"] * 4]
    assert site.seen("/repos/topics/lua") == []


def test_the_guides_settings_are_valid_and_all_its_examples_are_tried_below(tmp_path):
    for settings in re.findall(r"```kdl\n(.*?)```", GUIDE, re.DOTALL):
        (tmp_path / "4got.kdl").write_text(settings)
        load_config(tmp_path)
    assert re.findall(r"```lua\n(.*)", GUIDE) == [f"-- plugins/{name}.lua" for name in EXAMPLES]


async def test_the_guides_examples(runners, site):
    snapshot = {"archived_snapshots": {"closest": {"url": "https://web.archive.org/web/2020/page"}}}
    api = site.serve("/wayback", snapshot)
    await runners.install(
        f'plugin "abbreviations" {{ config {{ k8s "kubernetes"; }}; }}\n'
        f'plugin "archived" {{ config {{ host "gone.example"; api "{api}"; }}; }}\n'
        'plugin "greeting" { config { token env="PLUGIN_TOKEN"; }; }',
        **{name: example(name) for name in EXAMPLES},
    )
    for total in (1, 2):
        assert (await runners.on_tool("counter", "count", counter="cups")).text == f"cups is now {total}"
    assert (await runners.on_answer("greeting", "greet me"))[0].text == "Hello"
    assert await runners.on_search("k8s ingress") == "kubernetes ingress"
    assert await runners.on_result(
        result("https://a.example/b.PDF?x"), result("https://gone.example/?a&b")
    ) == [
        result("https://a.example/b.PDF?x", "[PDF] Title"),
        result("https://web.archive.org/web/2020/page"),
    ]
    assert site.seen("/wayback")[0].query == {"url": "https://gone.example/?a&b"}
    page = await runners.on_render("<main></main>", query="100% <b>")
    assert "?q=100%25%20%3Cb%3E" in page and "100% &lt;b&gt;</a></p></main>" in page
