"""http_get."""

import asyncio

from aiohttp import web

from tests.harness import reference
from tests.plugins.support import each_result, result

FETCH_ITS_URL = each_result("local body, why = http_get(result.url); result.title = body or why")


async def titles(runners, *urls):
    return [fetched.title for fetched in await runners.on_result(*map(result, urls))]


async def test_the_fetches_of_a_batch_overlap(runners, site):
    everyone = asyncio.Barrier(30)  # nobody is answered until all have asked

    async def together(request):
        await everyone.wait()
        return web.Response(text=request.path)

    base = site.handle("/together/*", together)
    await runners.install("plugins { http-timeout-seconds 20; }", a=FETCH_ITS_URL)
    assert await titles(runners, *(f"{base}{n}" for n in range(30))) == [f"/together/{n}" for n in range(30)]


async def test_a_url_is_fetched_once_for_many_results_and_batches(runners, site):
    found, gone = site.serve("/once", "body"), site.serve("/gone", "", status=404)
    await runners.install(a=FETCH_ITS_URL)
    for _ in range(2):
        assert await titles(runners, found, found, gone) == ["body", "body", "HTTP 404"]
    assert len(site.seen("/once")) == len(site.seen("/gone")) == 1


async def test_waiting_for_a_slow_site_does_not_count_against_the_plugin(runners, site):
    await runners.install("plugins { timeout-seconds 0.1; http-timeout-seconds 0.7; }", a=FETCH_ITS_URL)
    assert await titles(runners, site.serve("/slow", "late", delay=60)) == ["timed out"]
    assert (await runners.info("a"))[0].state == "active"


async def test_fetching_works_while_loading_and_inside_library_callbacks(runners, site):
    base = site.handle("/echo/*", echo)
    await runners.install(
        a=f'local loaded = http_get("{base}list")\n'
        + each_result(f"""
            local first = select(2, pcall(http_get, "{base}" .. result.title))
            local each = result.title:gsub(".", function(c) return http_get("{base}" .. c) end)
            result.title = loaded .. first .. each
        """)
    )
    batches = await asyncio.gather(*(runners.on_result(result(title=title)) for title in ("ab", "cd")))
    assert [batch[0].title for batch in batches] == ["LISTABAB", "LISTCDCD"]


async def echo(request):
    return web.Response(text=request.path.rpartition("/")[2].upper())


async def test_bodies_arrive_as_utf8(runners, site):
    def page(path, body, charset):
        async def handler(_):
            return web.Response(body=body, headers={"Content-Type": f"text/plain; charset={charset}"})

        return site.handle(path, handler)

    await runners.install(a=FETCH_ITS_URL)
    assert await titles(
        runners,
        page("/latin", "café".encode("latin-1"), "ISO-8859-1"),
        page("/bom", "café".encode("utf-8-sig"), "utf-8"),
        page("/odd", b"x", "klingon"),
    ) == ["café", "café", "its character set is unknown"]


async def test_the_guard_stands_behind_it(runners, web):
    unlisted = web.serve("/private", "secret")
    await runners.install(a=FETCH_ITS_URL)
    assert await titles(runners, unlisted) == ["not a public address"]
    assert (await runners.lua(f'print(http_get("{unlisted}"))')).printed == "nil\tnot a public address"
    assert web.requests == []


async def test_allowed_hosts_hold_on_redirects_too(runners, site):
    by_address = site.serve("/host", "reached")
    by_name = by_address.replace("127.0.0.1", "localhost")
    away = site.serve("/away", "", status=302, headers={"Location": by_address})
    await runners.install('plugin "a" { allow-hosts "LocalHost"; }', a=FETCH_ITS_URL)
    refused = "this URL is not allowed"
    fetched = await titles(runners, by_name, by_address, away.replace("127.0.0.1", "localhost"))
    assert fetched == ["reached", refused, refused]
    await runners.update('plugin "a" { http-get false; }')
    assert await titles(runners, by_name) == ["http_get is turned off for this plugin"]


async def test_requests_past_the_rate_are_refused(runners, site):
    base = site.serve("/rate/*", "fetched")
    await runners.install('plugin "rated" { requests-per-minute 2; }', rated=FETCH_ITS_URL)
    fetched = await titles(runners, *(f"{base}{n}" for n in range(4)))
    assert sorted(fetched) == ["fetched"] * 2 + ["more than 2 requests a minute"] * 2


async def test_the_specifications_enricher_with_a_stand_in_for_github(runners, site):
    site.serve("/github/repos/lua/lua", {"stargazers_count": 9140, "language": "C"})
    site.serve("/github/repos/a/notes", {"stargazers_count": 3, "language": None})
    site.serve("/github/repos/a/broken", "<html>")
    redirecting = f"""
        local get = http_get
        function http_get(url) return get("{site.url}/github" .. url_parse(url).path) end
    """
    await runners.install(enricher=redirecting + reference("spec/examples/enrich_github.lua").read_text())
    names = ("lua/lua", "a/notes", "a/broken", "a/gone")
    enriched = await runners.on_result(*(result(f"https://github.com/{name}") for name in names))
    assert [each.snippet for each in enriched] == ["[★9140 | C]", "[★3 | unknown]", "", ""]
