import asyncio

import psutil
import pytest
import pytest_asyncio
from aiohttp.web import Response

from fourgot.config.fetch import FetchSettings
from fourgot.documents.writing import to_markdown
from fourgot.messages.notices import notice
from fourgot.messages.reading import NotRead, ReadRequest
from fourgot_research.documents import extractors
from fourgot_research.documents.pages import Unreadable
from fourgot_research.sources import reader as reading
from fourgot_research.sources.chunks import read_chunk
from fourgot_research.sources.reader import Reader
from tests.harness import Web, eventually_async
from tests.research.files import pdf_of, printed

pytestmark = pytest.mark.asyncio(loop_scope="module")

MEGABYTE = 1024 * 1024
STORY = "The Varda bridge is 412 metres long, and it carries the coast road over the Oste river. " * 4
SLOW_PAGE = "<html><body>" + "<div><p>word <a href='/'>link</a></p></div>" * 110_000


def pdf(*lines, padding=0):
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    return f"""%PDF-1.4
%{"x" * padding}
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <<>> stream
BT /F 12 Tf 14 TL 50 700 Td {shown} ET
endstream endobj
5 0 obj <</Title (Bridge report)>> endobj
trailer <</Root 1 0 R /Info 5 0 R>>""".encode()


def text_of(page):
    return to_markdown(page.document.blocks)


def servers():
    children = psutil.Process().children()
    return [
        child for child in children if child.status() != "zombie" and extractors.SERVER[-1] in child.cmdline()
    ]


def working(server):
    return [child for child in server.children() if child.name() != "sh"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def reader(web):
    async with Reader(FetchSettings(allow=(web.address,))) as opened:
        yield opened


async def test_a_page_gives_its_main_text_title_and_final_url(reader, web):
    html = f"""<html><head><title> Varda\n bridge </title><script>track()</script></head><body>
        <nav><a href="/">Home</a></nav>
        <article><p>{STORY}</p><p>It was <b>opened</b> by\n  Queen Ilse.</p>
        <pre><code>def span():\n    return 412</code></pre></article><footer>Cookies</footer></body></html>"""
    url = web.serve("/story", html)
    page = await reader.read(web.serve("/moved", "", status=302, headers={"Location": url}))
    assert (page.url, page.document.title) == (url, "Varda bridge")
    assert text_of(page).split("\n")[0] == STORY.strip()
    assert "It was opened by Queen Ilse." in text_of(page) and "def span():\n    return 412" in text_of(page)
    assert not any(noise in text_of(page) for noise in ("Home", "track", "Cookies"))


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (b"<p>A bare fragment.</p>", "text/html", "A bare fragment."),
        ("<p>Мост длинный.</p>".encode("koi8-r"), "text/html; charset=KOI8-R", "Мост длинный."),
        ('<meta charset="shift_jis"><p>橋は長い。</p>'.encode("shift_jis"), "text/html", "橋は長い。"),
        ("“Café”".encode("cp1252"), "text/plain; charset=iso-8859-1", "“Café”"),
        ("a <b>\r\n  é\0".encode("utf-8-sig"), "text/plain; charset=nonsense", "a <b>\n  é"),
        ("Café".encode("utf-16"), "Text/Markdown", "Café"),
        (b'{"metres": [412]}', "application/ld+json", '{"metres": [412]}'),
    ],
)
async def test_text_as_servers_send_it(reader, web, body, content_type, text):
    url = web.serve("/text", body, None, headers={"Content-Type": content_type})
    assert text_of(await reader.read(url)) == text


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream"])
async def test_a_pdf_may_be_larger_than_a_page_and_its_lines_are_joined(reader, web, content_type):
    lines = "Summary", "The bridge that carries the coast road over the river at", "Varda is 412 metres long."
    page = await reader.read(web.serve("/report", pdf(*lines, padding=6 * MEGABYTE), content_type))
    assert (page.document.title, text_of(page)) == (
        "Bridge report",
        "<!-- page 1 -->\n\n{}\n{} {}".format(*lines),
    )


@pytest.mark.parametrize(
    ("body", "options", "reason"),
    [
        ("Gone", {"status": 404}, "HTTP 404"),
        ("<html><body><script>app()</script></body></html>", {}, "no text"),
        (
            "<p>Enable JavaScript and cookies to continue</p><script>check()</script>",
            {},
            "only to a browser",
        ),
        (b"ID3", {"content_type": "audio/mpeg"}, "not in a known format"),
        (b"%PDF-1.4 and no more", {"content_type": "application/pdf"}, "damaged"),
        (pdf(), {"content_type": "application/pdf"}, "no text"),
        (5 * MEGABYTE + 1, {}, "larger than 5120 KB"),
        (20 * MEGABYTE + 1, {"content_type": "application/pdf"}, "larger than 20480 KB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str | bytes) else None,
)
async def test_what_cannot_be_read_says_why(reader, web, body, options, reason):
    with pytest.raises(Unreadable, match=reason):
        await reader.read(web.serve("/bad", bytes(body) if isinstance(body, int) else body, **options))


async def test_a_refresh_is_followed_with_its_cookies_and_through_the_guard(reader, web):
    async def gate(request):
        return Response(text=STORY if request.cookies.get("seen") == "1" else "Cookies are off.")

    web.handle("/new", gate)
    moved = '<meta http-equiv="refresh" content="0; url={}">'
    page = await reader.read(web.serve("/old", moved.format("/new"), headers={"Set-Cookie": "seen=1"}))
    assert (page.url, text_of(page)) == (f"{web.url}/new", STORY.strip())
    page = await reader.read(web.serve("/old", "", headers={"Refresh": "0; url=/new"}))
    assert text_of(page) == "Cookies are off."
    with pytest.raises(Unreadable, match="too many redirects"):
        await reader.read(web.serve("/old", moved.format("/old")))
    with Web() as inside, pytest.raises(Unreadable, match="not a public address"):
        await reader.read(web.serve("/old", moved.format(inside.url)))


async def test_an_upload_is_read_by_its_name_and_whole(reader):
    page = await reader.read_file("Notes.HTML", b"<nav>Index</nav><p>Short.</p><script></script>")
    assert (page.document.title, text_of(page)) == ("Notes.HTML", "Index\n\nShort.")
    assert text_of(await reader.read_file("README", b"a,b\r\n")) == "a,b"
    assert text_of(await reader.read_file("costs.csv", b"a,b")).startswith("| a | b |")
    with pytest.raises(Unreadable, match=r"too large .*20"):
        await reader.read_file("big.txt", bytes(20 * MEGABYTE + 1))


async def test_of_a_huge_table_the_first_rows_are_read(reader, web):
    rows = "".join(f"<tr><td>Pier {number}</td><td>{number} m</td></tr>" for number in range(200_000))
    text = text_of(await reader.read(web.serve("/huge", f"<table><tr><th>Name<th>Height</tr>{rows}")))
    assert (
        text.startswith("| Name | Height |") and "| Pier 9000 | 9000 m |" in text and "Pier 20000" not in text
    )


async def test_read_says_when_part_of_a_page_was_left_out(reader, web):
    url = web.serve("/many-tags", f"<p>{STORY}</p>{'<i></i>' * 31_000}<p>The end.</p>")
    assert (await read_chunk(reader, ReadRequest(url))).cut
    assert not (await read_chunk(reader, ReadRequest(web.serve("/few-tags", STORY)))).cut
    gone = await read_chunk(reader, ReadRequest(web.serve("/gone", "", status=404)))
    assert gone == NotRead(notice("fetch-http-status", status=404))


GUIDE = f"""<article><h1>Varda</h1><p>{STORY}</p>
    <section id="tolls"><h2>Tolls</h2><p>Cars pay four euros, as <a href="/rules">the rules</a> say.</p>
    <h3>Lorries</h3><p>These pay by the axle, and are weighed first.</p></section>
    <h2><a name="höhe"></a>Height</h2><p>The deck is 31 metres above the water at low tide.</p></article>"""


@pytest.mark.parametrize(
    ("fragment", "start"),
    [
        ("tolls", "## Tolls"),
        ("h%C3%B6he", "## Height"),
        (":~:text=by%20the%20axle", "These"),
        ("no", "# Varda"),
    ],
)
async def test_read_goes_to_a_fragment(reader, web, fragment, start):
    page = await read_chunk(reader, ReadRequest(f"{web.serve('/guide', GUIDE)}#{fragment}"))
    assert page.markdown.startswith(start) and page.markdown.endswith("low tide.")


async def test_read_gives_only_the_sections_that_bear_on_some_words(reader, web):
    async def found(words, body=GUIDE, kind="text/html"):
        request = ReadRequest(web.serve("/found", body, kind), find=words, links=True)
        return (await read_chunk(reader, request)).markdown

    assert await found("what do cars pay") == (
        f"# Varda\n\n## Tolls\n\nCars pay four euros, as [the rules]({web.url}/rules) say."
    )
    assert (await found("lorry")).endswith("### Lorries\n\nThese pay by the axle, and are weighed first.")
    assert await found("volcano") == "<!-- no section has these words -->"
    rows = "Pier,Height\n" + "".join(f"P{number},{number}\n" for number in range(2000))
    assert await found("P77", rows, "text/csv") == "| Pier | Height |\n| --- | --- |\n| P77 | 77 |"


async def test_a_slow_pdf_is_fetched_once_for_all_its_chunks(reader, web, monkeypatch):
    monkeypatch.setattr(reading, "SLOW_SECONDS", 0)
    url = web.serve("/manual", pdf_of(printed("First."), printed("Second.")), "application/pdf")
    assert "First." in (await read_chunk(reader, ReadRequest(url))).markdown
    assert (await read_chunk(reader, ReadRequest(f"{url}#page=2"))).markdown == "<!-- page 2 -->\n\nSecond."
    assert len(web.seen("/manual")) == 1


async def test_a_long_pdf_reports_its_progress_and_stops_when_its_time_is_up(reader, web):
    body, reports = pdf_of(*[printed(*["The coast road is open again. " * 3] * 45)] * 2000), asyncio.Queue()
    upload = asyncio.create_task(reader.read_file("long.pdf", body, lambda *pages: reports.put(pages)))
    done, total = await reports.get()
    upload.cancel()
    assert 0 < done < total == 2000
    late = (await reader.read(web.serve("/long", body, "application/pdf"), seconds=0)).document
    assert late.cut and late.blocks[-1].place.page == 1


async def test_reading_goes_through_the_guard(web):
    async with Reader(FetchSettings()) as guarded:
        with pytest.raises(Unreadable, match="not a public address"):
            await guarded.read(web.serve("/private", STORY))
    assert not web.seen("/private")


async def test_a_slow_site_times_out(reader, web, monkeypatch):
    monkeypatch.setattr(reading, "FETCH_SECONDS", 0.05)
    with pytest.raises(Unreadable, match="timed out"):
        await reader.read(web.serve("/slow", STORY, delay=60))


async def test_more_pages_than_processes_each_get_their_own_text(reader, web):
    names = [f"page{number}" for number in range(extractors.MAX_PROCESSES * 2)]
    read = await asyncio.gather(*(reader.read(web.serve(f"/{name}", name)) for name in names))
    assert [text_of(page) for page in read] == names


@pytest.mark.parametrize("ending", ["cancelled", "crashed"])
async def test_a_stuck_extraction_holds_up_no_other_and_can_be_ended(reader, web, monkeypatch, ending):
    monkeypatch.setattr(extractors, "EXTRACT_SECONDS", 60)
    await reader.read(quick := web.serve("/quick", STORY))
    (server,) = servers()
    await eventually_async(lambda: not working(server))
    stuck = asyncio.create_task(reader.read(web.serve("/heavy", SLOW_PAGE)))
    (process,) = await eventually_async(lambda: [p for p in working(server) if p.cpu_times().user > 0.02])
    process.suspend()
    assert text_of(await reader.read(quick)) == STORY.strip()
    if ending == "cancelled":
        stuck.cancel()
    else:
        process.kill()
        with pytest.raises(Unreadable, match="failed"):
            await stuck
    await eventually_async(lambda: not process.is_running())


async def test_a_page_that_takes_too_long_to_extract_is_given_up(reader, web, monkeypatch):
    monkeypatch.setattr(extractors, "EXTRACT_SECONDS", 0.05)
    with pytest.raises(Unreadable, match="took too long"):
        await reader.read(web.serve("/heavy", SLOW_PAGE))


@pytest.mark.parametrize("fault", ["kill", "suspend"])
async def test_a_dead_or_frozen_fork_server_is_replaced_and_no_page_is_lost(reader, web, fault):
    await reader.read(url := web.serve("/again", STORY))
    (server,) = servers()
    getattr(server, fault)()
    assert text_of(await reader.read(url)) == STORY.strip()
    await eventually_async(lambda: not server.is_running())


async def test_no_process_stays_while_idle(web, monkeypatch):
    others = set(servers())
    monkeypatch.setattr(extractors, "IDLE_SECONDS", 1)
    async with Reader(FetchSettings(allow=(web.address,))) as reader:
        assert set(servers()) <= others
        reader.warm()
        (server,) = await eventually_async(lambda: set(servers()) - others)
        await eventually_async(lambda: not server.is_running())
        monkeypatch.undo()
        assert text_of(await reader.read(web.serve("/again", STORY))) == STORY.strip()
    assert set(servers()) <= others
