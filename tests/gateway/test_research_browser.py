"""Research as a person meets it: in Chromium, through all five services, on real articles."""

import gzip
import json
import re
import shutil
import signal
import sqlite3
import sys
import threading
import time
from contextlib import closing

import pytest
from babel.messages.pofile import write_po
from msgspec import msgpack
from playwright.sync_api import expect

from fourgot import keys
from fourgot_gateway import i18n, translations
from tests.harness import Cluster, eventually, free_port, reference
from tests.harness.model import Model, calls, hangs, says
from tests.harness.support import TOOLS, missing
from tests.harness.upstreams import json_engine

QUESTION = "what is the diameter of Titan"
ANSWER = "Titan has a diameter of 3,200 miles [1]."
NOTE = "The Titan reading group meets on Thursdays in the library."
ARTICLES = {"titan": "359fee228518", "delhi": "16c30add7e96", "jets": "374ac9a59a85"}
HOSTILE = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>'
LISTED = ".runs li > div > a"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def cluster(web):
    for name, article in ARTICLES.items():
        web.serve(f"/{name}", gzip.decompress(reference(f"data/articles/{article}.html.gz").read_bytes()))
    ad_host = web.address.replace("127.0.0.1", "localhost")
    links = [f"{web.url}/titan", f"http://{ad_host}/advert", f"{web.url}/delhi"]
    engine = web.serve(
        "/engine", {"results": [{"url": url, "title": url, "content": "Titan"} for url in links]}
    )
    model, server = Model(web), reference("spec/examples/knowledge_base_mcp.py")
    config = (
        json_engine("web", engine).replace("{query}", "{query}&page={page}&time={time-range}")
        + json_engine("news", engine, 'category "news"')
        + f'fetch {{ allow "{web.address}"; }}\nserver {{ trusted-proxies "127.0.0.1"; }}\n'
    )
    block_ads = reference("spec/examples/block_ads.lua").read_text().replace("taboola.com", ad_host)
    files = {"plugins/block_ads.lua": block_ads, "kb/notes.md": NOTE}
    site = Cluster(
        ["research-agent", "gateway", "search-worker", "plugin-runner", "mcp-bridge"], config, files
    )
    notes = f'mcp-server "kb" {{ command "{sys.executable}" "{server}"; env "KB_PATH={site.data}/kb"; }}'
    second = f'\nprofile "second" {{\n{model.settings.replace("scripted", "another")}}}'
    site.write("ai-research.kdl", model.settings + notes + second)
    with site:
        site.model, site.web = model, web
        yield site


@pytest.fixture
def site(cluster):
    cluster.model.script(says(ANSWER))
    cluster.before = runs(cluster)
    return cluster


@pytest.fixture
def scriptless(browser):
    context = browser.new_context(java_script_enabled=False)
    yield context.new_page()
    context.close()


def runs(site):
    return set(site.redis.client.keys(keys.run_state("*")))


def started(site, page):
    """How many runs this test has started, once the page's script has had its turn."""
    page.wait_for_load_state()
    if page.evaluate("document.querySelector('#research')?.disabled"):
        expect(page.locator("#research")).to_be_enabled()
    return len(runs(site) - site.before)


def submit(page, query=None):
    if query:
        page.fill("#q", query)
    with page.expect_navigation():
        page.press("#q", "Enter")


def search_twice(page, url):
    page.goto(url)
    submit(page, QUESTION)
    submit(page)
    return page.locator("#oracle-slot > .oracle-box")


def expect_answer(page):
    box = page.locator("section.oracle-box:not(.live)")
    expect(box.get_by_role("heading", name="Answer", exact=True)).to_be_visible()
    return box


def choose(page, action, role="button", menu="More"):
    page.get_by_label(menu, exact=True).last.click()
    page.get_by_role(role, name=action, exact=True).click()


def serious_findings(page):
    if not (axe := TOOLS / "node_modules/axe-core/axe.min.js").exists():
        missing("axe-core")
    page.evaluate(axe.read_text())
    found = page.evaluate("axe.run()")["violations"]
    return [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]


def test_searching_twice_streams_the_work_and_then_an_answer_with_sources(site, page):
    finish = threading.Event()
    tools = [
        ("send", {"text": "Looking at the map."}),
        ("fetch", {"url": f"{site.web.url}/jets"}),
        ("search_knowledge_base", {"query": "reading group"}),
    ]
    rest = f" {NOTE} Titan has a diameter of 9,999 miles [1]."
    site.model.script(calls(*tools), says(ANSWER, finish.is_set, rest))
    page.goto(site.url)
    submit(page, QUESTION)
    assert started(site, page) == 0
    expect(page.locator(".result")).to_have_count(2)
    assert "advert" not in page.content()

    submit(page, "What is  the diameter of TITAN ")
    box = page.locator(".oracle-box")
    expect(box).to_contain_text("Researching…")
    expect(box).to_contain_text("is saved")
    expect(box.get_by_role("log")).to_contain_text("Looking at the map.")
    expect(box.locator(".sources")).to_contain_text("Titan")
    expect(box.locator(".draft")).to_contain_text("3,200 miles")
    assert box.bounding_box()["y"] < page.locator(".result").first.bounding_box()["y"]
    _, fetched, noted = site.model.tool_results()
    assert "Dreamliner" in fetched
    assert NOTE in noted
    assert serious_findings(page) == []

    finish.set()
    expect_answer(page)
    expect(box).not_to_contain_text("Looking at the map.")
    expect(box.get_by_label("Sources")).to_contain_text("a tool’s result")
    expect(box.get_by_label("Also read")).to_be_hidden()
    box.get_by_text("read, but not cited").click()
    expect(box.get_by_label("Also read").get_by_text("Delhi")).to_be_visible()
    expect(box.locator("mark")).to_have_text("Titan has a diameter of 9,999 miles.")
    expect(box.locator(".doubt")).to_have_text("figure not in the source")
    citation, passage = box.locator(".cite > a").first, box.locator(".passage").first
    assert citation.get_attribute("href").startswith(f"{site.web.url}/titan#:~:text=")
    expect(passage).to_be_hidden()
    citation.hover()
    expect(passage).to_be_visible()
    expect(passage).to_contain_text(re.compile("Matching passage.*5,150 km"))
    page.keyboard.press("Escape")
    expect(passage).to_be_hidden()
    page.mouse.move(0, 0)
    citation.hover()
    expect(passage).to_be_visible()
    page.mouse.move(0, 0)
    expect(passage).to_be_hidden()
    citation.focus()
    expect(passage).to_be_visible()
    page.keyboard.press("Escape")
    expect(passage).to_be_hidden()
    assert "verified" not in box.text_content().lower()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert serious_findings(page) == []
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert started(site, page) == 1
    assert not any("titan" in cookie["value"].lower() for cookie in page.context.cookies())


@pytest.mark.parametrize(("kind", "arrival"), [("scriptless", "form"), ("page", "search bar")])
def test_reload_back_paging_tabs_and_filters_start_nothing(site, request, kind, arrival):
    page = request.getfixturevalue(kind)
    # Back must ask the server again, as it does once a page has left the browser's cache.
    devtools = page.context.new_cdp_session(page)
    page.goto(f"{site.url}/search?q=other")
    if arrival == "form":
        submit(page, QUESTION)
    else:
        page.goto(f"{site.url}/search?q={QUESTION}")

    def follow(name, role="link"):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).click()

    def back():
        devtools.send("Network.clearBrowserCache")
        page.go_back()

    def narrow_down():
        page.get_by_text("Any time").first.click()
        follow("Past year", "button")

    moves = [
        *(lambda: page.goto(f"{site.url}/healthz"), back, page.reload),
        *(lambda: follow("Next page"), back),
        *(lambda: follow("News"), back, page.go_forward, lambda: follow("Web"), lambda: follow("Web")),
        narrow_down,
    ]
    for number, move in enumerate(moves):
        move()
        assert started(site, page) == 0, number
    submit(page)
    assert started(site, page) == 1
    eventually(lambda: not site.redis.client.zcard(keys.LIVE_RUNS))


def test_prefetches_api_calls_and_other_sites_start_nothing(site, page):
    page.goto(f"{site.url}/search?q={QUESTION}")
    again = f"{site.url}/search?q={QUESTION}&after={page.locator('[name=after]').input_value()}"
    prefetch = (
        "href => document.head.append(Object.assign(document.createElement('link'), {rel: 'prefetch', href}))"
    )
    with page.expect_response(lambda response: "after=" in response.url):
        page.evaluate(prefetch, again)
    for _ in range(2):
        assert page.evaluate("url => fetch(url).then(r => r.json())", f"{again}&format=json")["results"]
    links = f'<a href="{again}">a</a> <a href="{site.url}/api/v1/research?q=a">b</a>'
    for name in "ab":
        page.goto(site.web.serve("/elsewhere", links))
        with page.expect_navigation():
            page.get_by_role("link", name=name).click()
        assert started(site, page) == 0


def test_the_search_bar_starts_a_run_that_a_visitor_finds_again(site, page):
    site.model.script(calls(("eta", {"seconds": 90, "job_name": "thinking"})), hangs())
    for _ in range(2):
        page.goto(f"{site.url}/search?q={QUESTION}")
    box = page.locator(".oracle-box")
    expect(box).to_contain_text("Researching…")
    page.locator(".result h2 a").first.click()
    page.wait_for_url("**/titan", wait_until="commit")
    page.go_back()
    expect(box.locator(".sources")).to_contain_text("Titan")
    page.reload()
    eta = box.locator(".eta")
    expect(eta).to_contain_text(re.compile(r"\d+ s$"))
    eventually(lambda: len(site.model.requests) == 2)
    first = eta.text_content()
    expect(eta).not_to_have_text(first)
    submit(page)
    page.get_by_role("button", name="Stop").click()
    expect(box.get_by_role("alert")).to_have_text("The research was stopped.")
    assert started(site, page) == 1

    site.model.script(says(ANSWER))
    page.get_by_role("button", name="Try again").click()
    expect_answer(page)
    expect(page.locator(".result")).to_have_count(2)


def test_turning_the_double_search_off_leaves_the_button_and_its_key(site, page):
    page.goto(f"{site.url}/preferences")
    page.locator("[name=double_search][type=checkbox]").uncheck()
    with page.expect_navigation():
        page.get_by_role("button", name="Save").first.click()
    search_twice(page, site.url)
    assert started(site, page) == 0
    assert "4got_last" not in [cookie["name"] for cookie in page.context.cookies()]
    page.keyboard.press("r")
    expect_answer(page)
    page.goto(f"{site.url}/healthz")
    page.go_back()
    expect_answer(page)
    assert started(site, page) == 1


def test_by_preference_a_question_mark_starts_research_at_once(site, page):
    page.goto(f"{site.url}/preferences")
    page.locator("[name=question_research][type=checkbox]").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Save").first.click()
    page.goto(site.url)
    submit(page, f"{QUESTION}?")
    expect_answer(page)
    with page.expect_navigation():
        page.get_by_role("link", name="News", exact=True).click()
    submit(page, "Titan")
    assert started(site, page) == 1


def test_an_answer_is_copied_exported_followed_up_listed_and_deleted(site, page):
    page.context.grant_permissions(["clipboard-read"])
    page.goto(site.url)
    page.fill("#q", QUESTION)
    page.get_by_role("button", name="Research").click()
    expect_answer(page)
    link = page.url
    page.get_by_role("button", name="Copy").click()
    with page.expect_download() as download:
        choose(page, "Export", "link")
    assert download.value.suggested_filename == "what-is-the-diameter-of-titan.md"
    exported = download.value.path().read_text()
    assert exported.startswith(f"# {QUESTION}\n\n") and "\n\nTitan has a diameter of 3,200 miles" in exported
    assert page.evaluate("navigator.clipboard.readText()") == exported

    site.model.script(says("Titan is larger than Mercury [1]."))
    page.get_by_label("Follow-up question").fill("Is it larger than Mercury?")
    page.keyboard.press("Enter")
    expect(page.locator("#oracle-slot .cite")).to_contain_text("planet Mercury")
    expect(page.locator(".question")).to_have_text([QUESTION, "Is it larger than Mercury?"])
    expect(page.locator(".question").last).to_be_in_viewport()
    assert serious_findings(page) == []

    page.get_by_role("link", name="Your research").first.click()
    expect(page.locator(LISTED)).to_have_text([QUESTION])
    assert serious_findings(page) == []
    choose(page, "Delete", menu=f"Options for {QUESTION}")
    expect(page.locator(LISTED)).to_have_count(0)
    assert serious_findings(page) == []
    assert page.request.get(link).status == 404
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("link", name=QUESTION).click()
    expect(page.locator(".prose:visible")).to_have_count(2)


def test_a_thread_is_renamed_and_pinned_and_shows_a_passage_beside_its_answer(site, scriptless):
    page = scriptless
    press_research(page, site.url, QUESTION)
    prose = expect_answer(page).locator(".prose").bounding_box()
    page.locator(".cite > a").hover()
    for beside in (".passage", ".cited"):
        assert page.locator(beside).bounding_box()["x"] > prose["x"] + prose["width"]
    choose(page, "Rename", "link")
    page.get_by_label("Name of the thread").fill("  Saturn's   moons ")
    page.keyboard.press("Enter")
    expect(page).to_have_title(re.compile("^Saturn's moons"))
    choose(page, "Pin")
    press_research(page, site.url, "How wide is Titan?")
    expect_answer(page)
    others = page.get_by_label("Earlier threads").get_by_role("listitem")
    expect(others).to_have_text(["Saturn's moons", "How wide is Titan?"])
    page.goto(f"{site.url}/research")
    choose(page, "Unpin", menu="Options for Saturn's moons")
    expect(page.locator(LISTED)).to_have_text(["How wide is Titan?", "Saturn's moons"])


def test_on_a_phone_one_tap_shows_the_passage_and_the_next_opens_it(site, browser):
    with browser.new_context(has_touch=True, is_mobile=True, viewport={"width": 360, "height": 700}) as phone:
        page = phone.new_page()
        search_twice(page, site.url)
        for target in expect_answer(page).locator(".cite, .cite > a").all():
            assert min(target.bounding_box()[side] for side in ("width", "height")) >= 24
        for menu in page.locator(".ask .menu").all():
            menu.locator("summary").tap()
            expect(menu.get_by_role("button", name="Deep report")).to_be_in_viewport(ratio=1)
            menu.locator("summary").tap()
        page.locator(".cite").tap()
        expect(page.locator(".passage")).to_be_in_viewport(ratio=1)
        assert page.url.startswith(site.url)
        page.locator(".cite > a").tap()
        page.wait_for_url(f"{site.web.url}/titan*", wait_until="commit")


def test_without_javascript_research_is_a_streamed_page(site, scriptless):
    page, finish = scriptless, threading.Event()
    site.model.script(says(ANSWER, finish.is_set))
    search_twice(page, site.url).get_by_role("link", name="Watch the answer arrive").click(no_wait_after=True)
    expect(page.locator(".live .draft").first).to_contain_text("Titan")
    expect(page.locator(".live .eta:visible")).to_have_count(1)
    finish.set()
    expect(expect_answer(page)).to_contain_text("3,200 miles")
    expect(page.locator(".live")).to_be_hidden()

    site.model.script(hangs())
    page.get_by_label("Follow-up question").fill("And its mass?")
    page.keyboard.press("Enter")
    page.locator(".live").get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_have_text("The research was stopped.")


@pytest.mark.parametrize("kind", ["page", "scriptless"])
def test_a_deep_report_shows_its_plan_on_a_phone_and_keeps_what_it_has_when_stopped(site, request, kind):
    page = request.getfixturevalue(kind)
    site.model.script(hangs())
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(site.url)
    page.fill("#q", QUESTION)
    page.get_by_label("More ways to ask").click()
    page.get_by_role("button", name="Deep report").click(no_wait_after=True)
    eventually(lambda: site.model.requests)
    expect(page.locator(".plan:visible")).to_contain_text(re.compile(f"{QUESTION}.*pages"))
    stop = page.get_by_role("button", name="Stop and keep")
    assert stop.bounding_box()["x"] + stop.bounding_box()["width"] < 360
    stop.click(no_wait_after=True)
    box = page.locator("section.oracle-box:not(.live)")
    expect(box).to_contain_text(re.compile("stopped early.*3,200 miles", re.DOTALL))


def test_a_reports_contents_follow_the_reader_and_its_print_has_no_controls(site, page):
    lines = [
        f"## Part {n // 15 + 1}" if n % 15 == 0 else f"Lake {n} lies {n * 37} km north [1]."
        for n in range(45)
    ]
    site.model.script(says("\n\n".join([ANSWER, *lines])))
    press_research(page, site.url, QUESTION)
    expect(page.get_by_label("Follow-up question")).to_be_visible()
    with closing(sqlite3.connect(site.data / "state/4got.db", timeout=30)) as database, database:
        as_report = (
            "UPDATE ai_research SET details = json_set(details, '$.request.depth', 'deep') WHERE id = ?"
        )
        database.execute(as_report, [page.url[-32:]])
    page.reload()
    contents = page.get_by_role("navigation", name="Contents")
    contents.get_by_role("link", name="Part 2").click()
    expect(contents.locator("[aria-current]")).to_have_text("Part 2")
    expect(contents).to_be_in_viewport(ratio=1)
    assert serious_findings(page) == []
    page.emulate_media(media="print")
    expect(page.locator(":is(button, input, summary, .others):visible")).to_have_count(0)
    expect(page.get_by_label("Sources", exact=True)).to_be_visible()


def test_hostile_questions_titles_and_answers_run_nothing_and_load_nothing(site, page):
    finish, spy = threading.Event(), f"{site.web.url}/spy"
    trap = site.web.serve("/trap", f"<title>{HOSTILE.replace('<', '&lt;')}</title><p>{NOTE * 9}</p>")
    hostile = (
        f"{HOSTILE} ![a]({spy}) ![b]({trap}) [c](javascript:window.hacked=1) [d](/logout) [e](data:,a)"
        f'\n\n<iframe src="{spy}"></iframe><style>@import "{spy}";</style><form action="{spy}"><input></form>'
        f'\n\n[f]({trap} "\\" onmouseover=\\"window.hacked=1")'
        f'<meta http-equiv=refresh content="0;url={spy}">'
    )
    site.model.script(
        calls(("send", {"text": HOSTILE}), ("fetch", {"url": trap})), says(hostile, finish.is_set)
    )
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))  # the policy is only the second line
    active = page.locator(
        ".oracle-box :is(script, iframe, style, meta, [onmouseover], [onerror], "
        "img:not(.site-icon), .prose input)"
    )
    page.goto(site.url)
    page.fill("#q", f"Titan {HOSTILE}")
    page.get_by_role("button", name="Research").click()
    for part in (".feed", ".sources", ".draft"):
        expect(page.locator(f".oracle-box {part}")).to_contain_text(HOSTILE)
    expect(active).to_have_count(0)
    assert "<img" not in page.request.get(page.url).text()
    finish.set()
    box = expect_answer(page)
    expect(active).to_have_count(0)
    assert set(box.locator(".prose a[href]").evaluate_all("links => links.map(a => a.origin)")) <= {
        site.web.url
    }
    page.goto(f"{site.url}/research")
    expect(page.locator(LISTED)).to_contain_text(HOSTILE)
    assert page.evaluate("window.hacked") is None
    assert [url for url in asked if not url.startswith(site.url)] == complaints == []


def test_every_link_keeps_the_sub_path(site):
    headers = {"X-Forwarded-Prefix": "/find", "Cookie": "4got_owner=me"}
    finish = threading.Event()
    site.model.script(says(finish.is_set, ANSWER))
    link = site.request("/research", form={"q": QUESTION}, headers=headers).headers["Location"]
    assert link.startswith("/find/research/")
    link = link.removeprefix("/find")
    html = site.request(link, headers=headers).text
    with site.open(f"{link}/live", headers=headers) as live:
        finish.set()
        html += live.read().decode()
    html += site.request("/research", headers=headers).text
    paths = re.findall(r'(?:="|url=)(/[^"]*)', html)
    assert f"/find{link}/export?thread=true" in paths
    assert [path for path in paths if not path.startswith("/find/")] == []


def double_click(page, button):
    """The second click comes when the first request has left, whether or not its answer has come."""
    button.scroll_into_view_if_needed()
    at = button.bounding_box()
    page.mouse.click(at["x"] + at["width"] / 2, at["y"] + at["height"] / 2, click_count=2, delay=40)


def press_research(page, url, question):
    page.goto(url)
    page.fill("#q", question)
    page.click("#research")


@pytest.mark.parametrize("kind", ["page", "scriptless"])
def test_a_double_click_asks_once_and_deletes_one(site, request, kind):
    page = request.getfixturevalue(kind)
    page.goto(site.url)
    page.fill("#q", QUESTION)
    double_click(page, page.locator("#research"))
    expect_answer(page).get_by_label("Follow-up question").fill("Is it larger than Mercury?")
    double_click(page, page.get_by_role("button", name="Ask", exact=True))
    expect(page.locator("h2.question")).to_contain_text("Mercury")
    expect_answer(page)
    assert started(site, page) == 2

    press_research(page, site.url, "How wide is Titan?")
    expect_answer(page)
    page.goto(f"{site.url}/research")
    page.get_by_label("Options for How wide").click()
    at = page.get_by_role("button", name="Delete").bounding_box()
    with page.expect_navigation():
        page.mouse.click(at["x"] + 9, at["y"] + 9)
    page.mouse.click(at["x"] + 9, at["y"] + 9)
    page.goto(f"{site.url}/research")
    expect(page.locator(LISTED)).to_have_text([QUESTION])


def test_the_answer_is_above_the_results_again_when_a_restart_has_emptied_redis(site, page):
    search_twice(page, site.url)
    expect_answer(page)
    site.redis.client.delete(*site.redis.client.keys("4got:*run:*"))
    page.reload()
    expect(expect_answer(page)).to_contain_text("3,200 miles")
    submit(page)
    expect_answer(page)
    assert not runs(site)


def test_stop_says_when_it_could_not_and_try_again_keeps_the_filters(site, page):
    site.model.script(hangs())
    page.goto(f"{site.url}/search?q=Titan&categories=news&time_range=year")
    page.click("#research")
    expect(page.locator(".oracle-box .sources")).to_contain_text("Titan")
    page.context.set_offline(True)
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("Could not stop")
    page.context.set_offline(False)
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("link", name="Open the thread").click()
    site.model.script(says(ANSWER))
    page.get_by_role("button", name="Try again").click()
    expect_answer(page)
    search = msgpack.decode(site.redis.client.hget(keys.run_state(page.url[-32:]), "request"))["search"]
    assert (search["categories"], search["params"]["time_range"]) == (["news"], "year")
    page.goto(f"{site.url}/research")
    expect(page.locator(".runs small")).not_to_contain_text(re.compile("questions|stopped"))
    page.locator(LISTED).click()
    expect_answer(page)
    expect(page.locator(".question")).to_have_text(["Titan"])
    expect(page.get_by_label("Follow-up question")).to_be_visible()
    choose(page, "Share")
    expect(page.get_by_role("button", name="Stop sharing")).to_be_visible()


def test_a_file_is_asked_about_with_a_chosen_model_that_is_remembered(site, scriptless):
    page = scriptless
    site.model.script(says(NOTE))
    page.goto(site.url)
    page.fill("#q", "When does the group meet?")
    page.get_by_label("More ways to ask").click()
    page.get_by_label("Model").select_option("second")
    page.get_by_role("button", name="Ask about files").click()
    page.locator("#files").set_input_files(
        {"name": "é.txt", "mimeType": "text/plain", "buffer": NOTE.encode()}
    )
    page.get_by_role("button", name="Ask", exact=True).click()
    box = expect_answer(page)
    expect(box).to_contain_text(re.compile("cannot be shared.*by another.*é.txt.*your file", re.DOTALL))
    page.goto(site.url)
    expect(page.get_by_label("Model")).to_have_value("second")


def test_the_page_and_its_stream_speak_the_browsers_language_and_the_api_english(site, browser):
    finish = threading.Event()
    site.model.script(says(finish.is_set, ANSWER))
    with browser.new_context(locale="de-AT") as context:
        page = context.new_page()
        press_research(page, site.url, QUESTION)
        expect(page.get_by_role("log")).to_contain_text("auf 127.0.0.1 gelesen")
        finish.set()
        expect(page.get_by_role("heading", name="Antwort", exact=True)).to_be_visible()
        expect(page.locator("html")).to_have_attribute("lang", "de")
        events = f"{site.url}/api/v1/research/{page.url[-32:]}/events"
        assert "data: Read “" in page.request.get(events, headers={"Accept-Language": "de"}).text()


def with_pseudo_language(folder):
    """A copy of the gateway with one more file: long right-to-left words in place of each message."""

    def mirrored(text):
        arabic = {code: 0x633 + code % 8 for code in range(ord("A"), ord("z") + 1)}
        pieces = re.split(r"(%\(\w+\)[sd]|<[^>]+>)", f"{text} {'x' * min(12, len(text) // 2)}")
        return "".join(piece if at % 2 else piece.translate(arabic) for at, piece in enumerate(pieces))

    catalogue = translations.read("ar")
    for message in filter(lambda each: each.id, translations.marked_messages()):
        forms = (mirrored(message.id[1]),) * catalogue.num_plurals
        catalogue.add(message.id, forms if message.pluralizable else mirrored(message.id))
    copy = shutil.copytree(i18n.CATALOGUES.parent, folder / "fourgot_gateway")
    with (copy / "translations/ar.po").open("wb") as file:
        write_po(file, catalogue)
    return {"PYTHONPATH": folder}


def test_a_long_right_to_left_language_is_one_file_and_fits(site, browser, tmp_path):
    [gateway] = site.start("gateway", port=(port := free_port()), env=with_pseudo_language(tmp_path))
    url = f"http://127.0.0.1:{port}"
    with browser.new_context(locale="ar") as context:
        page = context.new_page()
        press_research(page, url, QUESTION)
        sources, prose = page.locator(".cited").bounding_box(), page.locator(".prose").bounding_box()
        assert sources["x"] + sources["width"] < prose["x"]
        page.set_viewport_size({"width": 360, "height": 700})
        for path in (
            page.url.removeprefix(url),
            f"/search?q={QUESTION}",
            "/research",
            "/research/new",
            "/none",
        ):
            page.goto(url + path)
            expect(page.locator("html")).to_have_attribute("dir", "rtl")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
            assert serious_findings(page) == [], path
    gateway.stop()


def test_chromium_finds_the_manifest_and_its_icons(site, page):
    page.goto(site.url)
    found = page.context.new_cdp_session(page).send("Page.getAppManifest")
    assert (found["errors"], found["url"]) == ([], f"{site.url}/manifest.webmanifest")
    assert [site.request(icon["src"]).status for icon in json.loads(found["data"])["icons"]] == [200, 200]


def test_a_killed_run_is_listed_as_interrupted_and_one_without_an_agent_is_not_called_saved(site, page):
    site.model.script(hangs())
    press_research(page, site.url, QUESTION)
    expect(page.locator(".oracle-box .sources")).to_contain_text("Titan")
    page.goto(f"{site.url}/research")
    expect(page.locator(".runs")).to_contain_text("under way")
    site.processes[0].stop(signal.SIGKILL)
    eventually(lambda: time.sleep(1) or "interrupted" in page.request.get(page.url).text())
    press_research(page, site.url, "How wide is Titan?")
    expect(page.get_by_role("alert")).to_contain_text("no research-agent is running")
    expect(page.locator(".oracle-box")).not_to_contain_text("saved")


def test_with_no_model_and_a_tier_a_stranger_gets_a_hint_and_a_member_gets_passages(site, page):
    site.write("ai-research.kdl", 'require "deluxe"')
    site.processes[0].stop(signal.SIGKILL)
    site.start("research-agent", "gateway", port=(port := free_port()))
    box = search_twice(page, f"http://127.0.0.1:{port}")
    expect(page.locator(".result")).to_have_count(2)
    expect(box).to_contain_text("tier deluxe")
    page.reload()
    page.get_by_role("button", name="Research").click()
    expect(box).to_contain_text("tier deluxe")
    assert started(site, page) == 0
    assert serious_findings(page) == []
    form = page.request.get(f"http://127.0.0.1:{port}/research/new").text()
    assert "tier deluxe" in form and 'type="file"' not in form

    box.get_by_role("link", name="Sign in").click()
    page.get_by_text("Use a token instead").click()
    page.fill("[name=token]", site.token("member", "deluxe"))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    submit(page)
    expect(box.locator(".prose")).to_contain_text("3,200 miles")
    expect(box.locator(".attribution a").first).to_have_attribute("href", re.compile(f"{site.web.url}/titan"))
    expect(box).not_to_contain_text("language model")
    assert site.model.requests == []
