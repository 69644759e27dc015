"""The pages, in Chromium."""

import re
import signal
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from fourgot import keys
from tests.gateway.upstreams import HOSTILE, PAGES, RTL, Upstreams
from tests.harness import Cluster, eventually
from tests.harness.support import TOOLS, missing

TITLES = ".result h2"
PHONE = {"width": 360, "height": 700}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def upstreams(web):
    return Upstreams(web)


@pytest.fixture(scope="module")
def site(upstreams):
    config = upstreams.config() + 'plugins { wait-seconds 60; }\nlens "far" { sites "later.example"; }'
    with Cluster(["gateway", "search-worker", "plugin-runner"], config, {"plugins/.keep": ""}) as cluster:
        yield cluster


@pytest.fixture
def visit(site, browser, upstreams):
    """Opens a page in a browser of its own, which must ask nothing of any other site."""
    contexts, requested = [], []

    def opened(path, *, wait_until="load", **options):
        contexts.append(browser.new_context(base_url=site.url, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.goto(path, wait_until=wait_until)
        return page

    upstreams.release.clear()
    yield opened
    upstreams.release.set()
    for context in contexts:
        context.close()
    assert [url for url in requested if not url.startswith(site.url)] == []


with_and_without_scripts = pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])


def submit(page, query):
    page.fill("#q", query)
    with page.expect_navigation():
        page.press("#q", "Enter")


def follow(page, selector):
    # Without scripts, Playwright is slow to decide that an element has stopped moving.
    with page.expect_navigation():
        page.click(selector, force=True)


def choose(page, menu, option):
    page.click(f"{menu} summary", force=True)
    follow(page, f"{menu} button:text('{option}')")


@with_and_without_scripts
def test_searching_filtering_and_paging(visit, upstreams, scripts):
    page, query = visit("/", java_script_enabled=scripts), f"moon {scripts}"
    submit(page, query)
    first = page.locator(".result").first
    assert first.locator("h2 a").get_attribute("href") == PAGES[0][0]
    assert first.locator("mark").all_inner_texts() == ["Moon", "moon", str(scripts)]
    assert sorted(first.locator(".engines").inner_text().split(", ")) == ["Alpha", "Beta"]

    choose(page, ".filters .menu:has-text('Any time')", "Past week")
    assert "Beta, Slow (cannot limit results to that time)" in page.inner_text(".notice")
    choose(page, ".filters .menu:has-text('Any language')", "Deutsch")
    follow(page, "a[rel=next]")
    assert page.locator(TITLES).all_inner_texts() == ["Page 2"]
    assert upstreams.asked("alpha") == {
        "q": query,
        "page": "2",
        "language": "de",
        "time": "week",
        "safe": "1",
    }

    submit(page, f"sun {scripts}")
    assert [upstreams.asked("alpha")[name] for name in ("page", "language", "time")] == ["1", "de", "week"]
    follow(page, ".tabs a:text('Images')")
    assert (page.input_value("#q"), page.locator("a.picture img").count()) == (f"sun {scripts}", 12)


@pytest.mark.parametrize(("scripts", "width", "town"), [(True, 1300, "Winslow"), (False, 360, "Hounslow")])
def test_late_results_and_answers_are_appended_and_nothing_moves(visit, upstreams, scripts, width, town):
    options = {"java_script_enabled": scripts, "viewport": {"width": width, "height": 700}}
    page = visit(f"/search?q=weather+{town}", wait_until="commit", **options)
    results = page.locator(".result")
    expect(results).to_have_count(7)
    expect(results.first).to_have_css("position", "relative")  # the stylesheet is in
    before = [result.bounding_box() for result in results.all()]
    assert page.locator(".instant, .summary").count() == 0

    upstreams.release.set()
    page.wait_for_load_state()
    assert [result.bounding_box() for result in results.all()[:7]] == before
    assert page.locator(TITLES).all_inner_texts()[7:] == ["A late result"]
    answer = page.locator(".instant").bounding_box()
    assert f"{town} · light rain" in page.inner_text(".instant")
    assert 0 < answer["y"] < answer["y"] + answer["height"] <= 700
    page.locator(".instant").get_by_role("button", name="Close").click(force=True)
    expect(page.locator(".instant")).to_be_hidden()


def test_the_top_of_the_page_does_not_wait_for_any_engine(visit, upstreams):
    page = visit("/search?q=!slow+slow+top", wait_until="commit")
    expect(page.locator("#q")).to_have_value("slow top")
    expect(page.locator(".filters .chip")).to_have_text("Only Slow ×")
    assert page.locator(".result").count() == 0
    upstreams.release.set()
    expect(page.locator(TITLES)).to_have_text(["A late result"])


def test_each_kind_of_result_shows_its_facts(visit):
    page = visit("/search?q=!videos+tides")
    first = page.locator(".result").first
    assert re.search(r"12:34.*Shore School · 9 Mar 2024", first.inner_text(), re.DOTALL)
    eventually(lambda: first.locator("img").evaluate("image => image.naturalWidth") == 24)
    page.goto("/search?q=!news+tides")
    assert first.locator(".about").inner_text() == "3 hours ago"
    page.goto("/search?q=!papers+tides")
    assert first.locator(".about").inner_text().endswith("C. Author et al. · Journal of Shores · 2019")
    assert first.get_by_role("link", name="PDF").get_attribute("href") == PAGES[0][0] + ".pdf"
    page.goto("/search?q=tides")
    assert (
        page.locator(".panel").bounding_box()["x"] > first.bounding_box()["x"] + first.bounding_box()["width"]
    )
    expect(page.locator(TITLES, has_text=RTL["title"])).to_have_css("direction", "rtl")


def test_empty_and_failed_searches_say_why_and_what_to_do(visit):
    page = visit("/search?q=nothing&time_range=day")
    assert page.inner_text(".empty h2") == "No results for nothing"
    assert page.get_by_role("link", name="Search the whole web").get_attribute("href") == "/search?q=nothing"
    page.goto("/search?q=!broken+tides")
    assert page.inner_text(".empty h2") == "No engine answered"
    assert re.search(r"Broken\s.*HTTP 403", page.inner_text(".reports .failed"))
    page.goto("/search?q=!code+tides")
    assert page.inner_text(".empty h2") == "No engine was asked"
    assert page.get_attribute(".empty p a", "href") == "/preferences"


def test_the_keyboard(visit):
    page = visit("/search?q=keys")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the results")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator(f"{TITLES} a").first).to_be_focused()
    for key in "jjk":
        page.keyboard.press(key)
    expect(page.locator(f"{TITLES} a").nth(1)).to_be_focused()
    page.keyboard.press("?")
    expect(page.locator("#help")).to_be_visible()
    page.keyboard.press("Escape")
    with page.expect_navigation():
        page.keyboard.press("l")
    assert page.locator(TITLES).all_inner_texts() == ["Page 2"]
    page.keyboard.type("/jr?")
    assert page.input_value("#q") == "jr?"
    page.keyboard.press("Escape")
    with page.expect_request("**/research") as research:
        page.keyboard.press("r")
    assert research.value.post_data_json["q"] == "jr?"


def test_enter_opens_a_result_and_tells_it_nothing(site, page, web):
    page.goto(f"{site.url}/search?q=!beta+local")
    page.keyboard.type("j")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "Referer" not in web.seen("/opened")[0].headers


def test_completions(visit):
    page = visit("/")
    page.locator("#q").press_sequentially("!imag")
    page.get_by_role("option", name="!images").click()
    page.keyboard.type("tid")
    expect(page.get_by_role("option")).to_have_text(
        ["!images Tides", "!images Tide tables", f"!images {HOSTILE}"]
    )
    for key in ("ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert (page.input_value("#q"), page.inner_text(".tabs [aria-current]")) == ("Tide tables", "Images")


@with_and_without_scripts
def test_site_rules_from_a_result_with_undo(visit, scripts):
    page = visit("/search?q=rules", java_script_enabled=scripts)
    titles, physics = page.locator(TITLES), ".result:has-text('physics.example')"
    original = titles.all_inner_texts()
    choose(page, physics, "Pin site")
    assert (titles.first.inner_text(), page.inner_text(".rule")) == (PAGES[4][1], "pinned")
    choose(page, physics, "Block site")
    assert PAGES[4][1] not in titles.all_inner_texts()
    assert "physics.example is blocked" in page.inner_text(".toast")
    assert "1 hidden by your site rules" in page.inner_text(".reports")
    follow(page, ".toast button")
    assert titles.first.inner_text() == PAGES[4][1]
    choose(page, physics, "Remove rule")
    assert titles.all_inner_texts() == original
    page.reload()
    assert page.locator(".toast, .oracle-box").count() == 0


def test_preferences_are_saved_and_carried_to_another_browser(visit, upstreams):
    page = visit("/preferences", java_script_enabled=False)
    for name, value in {"theme": "dark", "language": "fr", "safesearch": "0"}.items():
        page.select_option(f"#{name}", value, force=True)
    for name in ("double_search", "new_tab", "engine:beta"):
        page.click(f"[name='{name}']", force=True)
    page.fill("[name=block]", "https://www.Tides.example/learn/\nnot<a>site")
    follow(page, "button:text('Save')")
    assert "“not<a>site” is not a site" in page.inner_text("[role=alert]")
    page.fill("[name=block]", "https://www.Tides.example/learn/")
    follow(page, "button:text('Save')")

    other = visit(page.input_value("#link"))
    assert other.context.cookies() == []
    follow(other, "button:text('Save')")
    assert not other.is_checked("#double_search")
    submit(other, "carried")
    expect(other.locator("body")).to_have_css("color-scheme", "dark")
    assert (upstreams.asked("alpha")["language"], upstreams.asked("alpha")["safe"]) == ("fr", "0")
    assert other.locator(f"{TITLES} a[target=_blank]").all_inner_texts() == [title for _, title in PAGES[1:]]

    follow(other, "header a[aria-label=Preferences]")
    follow(other, "button:text('Restore defaults')")
    assert (other.input_value("#theme"), other.input_value("[name=block]")) == ("auto", "tides.example/learn")


def in_order(page):
    return page.locator(TITLES).all_inner_texts()


def visit_with_late_result(visit, upstreams, query, **options):
    page = visit(f"/search?q=slow+{query}", wait_until="commit", **options)
    expect(page.locator(".result")).to_have_count(7)
    upstreams.release.set()
    page.wait_for_load_state()
    return page


@with_and_without_scripts
def test_a_page_that_is_seen_again_keeps_its_order_and_the_place(visit, upstreams, scripts):
    options = {"java_script_enabled": scripts, "viewport": {"width": 800, "height": 400}}
    page = visit_with_late_result(visit, upstreams, f"order+{scripts}", **options)
    seen = in_order(page)
    assert seen[-1] == "A late result"  # ranked with the others, it would be near the top
    follow(page, "a[rel=next]")
    follow(page, "a[rel=prev]")
    assert in_order(page) == seen
    expect(page.locator("a[rel=next]")).to_be_in_viewport()
    page.goto("/preferences")
    page.go_back()
    page.reload()
    assert in_order(page) == seen

    forum = page.locator(".result:has-text('forum.sailing')")
    page.click(".result:has-text('physics.example') summary", force=True)
    forum.evaluate("result => result.scrollIntoView()")
    top = forum.bounding_box()["y"]
    with page.expect_navigation():
        page.locator(".menu[open] [name=block]").evaluate("button => button.click()")
    assert in_order(page) == [title for title in seen if title != PAGES[4][1]]
    if scripts:
        eventually(lambda: abs(forum.bounding_box()["y"] - top) < 2)
        expect(page.locator(".result:has-text('listicle') h2 a")).to_be_focused()
    else:
        expect(page.locator(".result:has-text('listicle')")).to_be_in_viewport()


def test_a_later_page_on_which_every_engine_fails_says_so(visit):
    page = visit("/search?q=failing&pageno=2")
    assert page.inner_text(".empty h2") == "No engine answered"
    assert page.get_by_role("link", name="Try again").get_attribute("href") == "/search?q=failing&pageno=2"


def test_a_pinned_site_that_comes_late_is_announced_at_the_top(visit, upstreams):
    cookie = {"name": "4got_sites", "value": "pin:late.example", "domain": "127.0.0.1", "path": "/"}
    page = visit_with_late_result(
        visit, upstreams, "pin", viewport=PHONE, storage_state={"cookies": [cookie]}
    )
    link = page.get_by_role("link", name="Pinned: late.example")
    assert 0 < link.bounding_box()["y"] < page.locator(".result").first.bounding_box()["y"]
    link.click()
    expect(page.get_by_role("link", name="A late result")).to_be_in_viewport()
    seen = in_order(page)
    follow(page, "a[rel=next]")
    follow(page, "a[rel=prev]")
    assert in_order(page) == seen
    expect(link).to_be_attached()


def test_after_back_the_focus_is_in_the_list_and_a_closed_answer_stays_closed(visit, upstreams):
    page = visit("/search?q=weather+in+onslow", wait_until="commit")
    expect(page.locator(".result")).to_have_count(7)
    upstreams.release.set()
    page.wait_for_load_state()
    page.locator(".instant").get_by_role("button", name="Close").click()
    second = page.locator(f"{TITLES} a").nth(1)
    second.evaluate("link => link.onclick = () => { location = '/preferences'; return false }")
    with page.expect_navigation():
        second.click()
    page.go_back()
    expect(second).to_be_focused()
    expect(page.locator(".instant")).to_be_hidden()
    follow(page, "a[rel=next]")
    follow(page, "a[rel=prev]")  # from the cache, the answer would now be on time
    expect(page.locator(".instant")).to_be_hidden()


def test_a_text_to_hash_stays_here_until_one_click_searches_the_web(visit, web):
    web.requests.clear()
    page = visit("/")
    with page.expect_response("**/autocompleter*"):
        page.fill("#q", "md5 hunter2")
    submit(page, "md5 hunter2")
    assert "2ab96390c7dbe3439de74d0c9b0b1767" in page.inner_text(".instant")
    assert web.requests == []
    follow(page, "text=Search the web for it")
    follow(page, "a[rel=next]")
    assert in_order(page) == ["Page 2"]
    submit(page, "md5 hunter3")
    assert not any("hunter3" in str(request.query) for request in web.requests)


def test_a_lens_that_empties_the_first_page_offers_the_next(visit):
    page = visit("/search?q=far&lens=far", java_script_enabled=False)
    assert "spelling" not in page.inner_text(".empty")
    follow(page, "text=Look further")
    assert in_order(page) == ["Page 2"]


def test_news_by_date(visit):
    page = visit("/search?q=!news+oldest", java_script_enabled=False)
    by_score = in_order(page)
    choose(page, ".filters .menu:has-text('Most relevant')", "Newest first")
    assert in_order(page) == by_score[::-1]
    page.click(".dates summary", force=True)
    page.fill("[type=date][name=until]", str(datetime.now(UTC).date() - timedelta(9)))
    follow(page, "text=Search these days")
    assert 0 < len(in_order(page)) <= 2 and page.inner_text(".dates summary").startswith("Until")
    choose(page, ".dates", "Any time")
    assert in_order(page) == by_score[::-1]


def test_the_image_viewer_and_filters(visit, upstreams):
    page = visit("/search?q=!images+viewer", viewport=PHONE, has_touch=True)
    choose(page, ".filters .menu:has-text('Any shape')", "Wide")
    assert upstreams.asked("pictures")["shape"] == "wide"
    page.locator("a.picture").first.tap()
    facts = page.locator("#viewer .hint")
    expect(facts).to_have_text("tides.example · 1200 × 800")
    page.keyboard.press("ArrowRight")
    page.mouse.move(250, 200)
    page.mouse.down()
    page.mouse.move(100, 200)
    page.mouse.up()
    expect(facts).to_contain_text("1202 × 800")
    page.get_by_role("button", name="Previous picture").tap()
    assert page.get_by_role("link", name="Visit the page").get_attribute("href") == PAGES[1][0]
    page.keyboard.press("Escape")
    expect(page.locator(".size").nth(1)).to_be_focused()


def test_a_filters_menu_opens_under_its_name_and_inside_a_phones_window(visit):
    page = visit("/search?q=!images+menus", viewport=PHONE)
    for menu in page.locator(".filters .menu").all():
        menu.locator("summary").click()
        name, choices = menu.locator("summary").bounding_box(), menu.locator("> div").bounding_box()
        assert 0 <= choices["x"] <= name["x"] + 1 < choices["x"] + choices["width"] <= PHONE["width"]
        page.keyboard.press("Escape")


def test_well_known_sites_have_icons_and_nobody_is_asked_for_the_others(visit, site):
    assert site.request("/icon/github.com").headers["Content-Type"] == "image/svg+xml"
    page = visit("/search?q=!alpha+famous")
    icons = page.locator(".site-icon")
    assert icons.evaluate_all("all => all.map(icon => icon.textContent)") == ["", "", "", "G", "U"]
    eventually(lambda: icons.first.evaluate("icon => icon.naturalWidth"))
    assert site.request("/icon/site/forged/unknown.example").status == 403


@pytest.mark.parametrize(("locale", "shown"), [("en-US", "52 °F"), ("en-GB", "11 °C")])
def test_the_weather_is_in_the_readers_units(visit, upstreams, locale, shown):
    page = visit("/", locale=locale)
    upstreams.release.set()
    page.goto("/search?q=weather+brest")
    assert page.inner_text(".weather .text").startswith(shown)
    assert page.locator(".days .sky").evaluate_all("all => all.map(sky => sky.ariaLabel)")[:2] == [
        "light rain",
        "partly cloudy",
    ]


def test_saving_preferences_keeps_what_another_tab_changed(visit):
    page = visit("/preferences")
    other = page.context.new_page()
    other.goto("/search?q=tabs")
    choose(other, ".result:has-text('physics.example')", "Block site")
    other.goto("/preferences")
    other.select_option("#language", "fr")
    follow(other, "button:text('Save')")
    page.select_option("#theme", "dark")
    page.fill("[name=pin]", "a.example")
    follow(page, "button:text('Save')")
    fields = ("#theme", "#language", "[name=pin]", "[name=block]")
    assert [page.input_value(field) for field in fields] == ["dark", "fr", "a.example", "physics.example"]


def test_undo_after_a_double_click_restores_the_rule_before_both(visit):
    page, physics = visit("/search?q=twice"), ".result:has-text('physics.example')"
    choose(page, physics, "Pin site")
    # The first click's request arrives and sets its cookies, but its page is never shown.
    page.request.post("/preferences/sites", form={"block": "physics.example"})
    choose(page, physics, "Block site")
    follow(page, ".toast button")
    assert in_order(page)[0] == PAGES[4][1]


def test_a_visitor_makes_a_lens_and_searches_through_it(visit, upstreams):
    page = visit("/preferences", java_script_enabled=False)
    page.click("text=Add a lens", force=True)
    page.fill("[name='lens:0:name']", "Sea & shore")
    page.fill("[name='lens:0:sites']", "ocean.example/education\n*.sailing.*")
    page.fill("[name='lens:0:engines']", "Alfa")
    follow(page, "button:text('Save')")
    assert "no engine “Alfa”" in page.inner_text("[role=alert]")
    page.fill("[name='lens:0:engines']", "Alpha")
    page.select_option("[name='lens:0:time_range']", "week", force=True)
    follow(page, "button:text('Save')")
    submit(page, "lenses")
    choose(page, ".filters .menu:has-text('No lens')", "Sea & shore")
    submit(page, "kept on")
    assert (in_order(page), upstreams.asked("alpha")["time"]) == ([PAGES[2][1], PAGES[3][1]], "week")
    choose(page, ".filters .menu:has-text('No lens')", "No lens")
    assert (len(in_order(page)), upstreams.asked("alpha")["time"]) == (7, "")


def test_many_tabs_fit_one_row_on_a_phone(visit):
    page = visit("/search?q=tabs", viewport=PHONE)
    height = page.locator(".tabs").bounding_box()["height"]
    page.click(".tabs summary")
    follow(page, ".tabs .menu a:text('Papers at home and abroad')")
    expect(page.locator(".tabs [aria-current]")).to_be_in_viewport(ratio=1)
    assert page.locator(".tabs").bounding_box()["height"] == height < 50


def test_hostile_text_stays_text(visit):
    # With the policy off, so that it is the escaping that is tested.
    page = visit("/", bypass_csp=True)
    for bang in ("", "!images", "!videos", "!news", "!papers"):
        submit(page, f"{bang} hostile {HOSTILE}")
        assert page.input_value("#q") == f"hostile {HOSTILE}"
        assert HOSTILE in page.title()
        assert HOSTILE in page.inner_text(".results")
        assert page.evaluate("window.hacked") is None
        assert page.locator("[onerror], script:not([src])").count() == 0
        assert set(page.evaluate("[...document.links].map(link => link.protocol)")) <= {"http:", "https:"}
        if not bang:
            assert page.locator(".result:has([href*='bank.example']) cite").inner_text() == "b.example"


AXE = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(found => ["serious", "critical"].includes(found.impact))
    .map(found => `${found.id}: ${found.nodes[0].html}`)"""


@pytest.mark.parametrize(("scheme", "width"), [("light", 1300), ("dark", 360)])
def test_pages_are_accessible_and_fit_the_window(visit, upstreams, scheme, width):
    axe = TOOLS / "node_modules/axe-core/axe.min.js"
    if not axe.exists():
        missing("axe-core (make tools)")
    page = visit("/", color_scheme=scheme, viewport={"width": width, "height": 800})
    upstreams.release.set()

    def check():
        page.evaluate(axe.read_text())
        assert page.evaluate(AXE) == [], page.url
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        assert page.locator(".tabs").evaluate_all("all => all.every(t => t.scrollWidth <= t.clientWidth)")

    page.locator("#q").press_sequentially("!g")
    expect(page.get_by_role("listbox")).to_be_visible()
    check()
    searches = ["weather+brest", "!images+a", "!videos+a", "!papers+a", "!it+a", "!broken+" + "a" * 300]
    for path in ("/preferences", "/no-such-page", *(f"/search?q={query}" for query in searches)):
        page.goto(path)
        check()
    page.goto("/search?q=tides&language=de&engines=broken&categories=general")
    choose(page, ".result:has-text('physics.example')", "Raise site")
    page.click(".filters summary:text('Deutsch')")
    check()
    page.goto("/search?q=!images+a")
    page.click("a.picture")
    check()


ON_RENDER = """
function on_render(html, query, category)
    local banner = '<p id="banner" style="color: rgb(1, 2, 3)">' .. query .. " in " .. category
    local _, results = html:gsub('class="result"', "")
    local script = "<script>window.hacked = 1</script>"
    return (html:gsub("</body>", banner .. ": " .. results .. "</p>" .. script .. "</body>"))
end
"""


def test_a_plugin_sees_the_whole_page_and_adds_markup_but_no_script(site, visit):
    site.write("plugins/banner.lua", ON_RENDER)
    site.processes[2].popen.send_signal(signal.SIGHUP)
    eventually(lambda: 'id="banner"' in site.request("/search?q=plugin").text)
    page = visit("/search?q=plugin")
    assert page.inner_text("#banner") == "plugin in general: 7"
    expect(page.locator("#banner")).to_have_css("color", "rgb(1, 2, 3)")
    assert page.evaluate("window.hacked") is None
    (site.data / "plugins/banner.lua").unlink()
    site.processes[2].popen.send_signal(signal.SIGHUP)
    eventually(lambda: site.request("/search?q=plugin").headers["Transfer-Encoding"] == "chunked")


def test_without_a_search_worker_the_page_says_so_and_the_rest_works(site, visit):
    site.processes[1].stop(signal.SIGKILL)
    eventually(lambda: site.redis.client.pubsub_numsub(keys.jobs("search-worker"))[0][1] == 0)
    page = visit("/search?q=kept")
    assert "no search-worker is running" in page.inner_text(".empty")
    assert page.input_value("#q") == "kept"
    assert site.request("/search?q=!w+tides").status == 302
    assert site.request("/autocompleter?q=tid").json()[1] == []
    assert site.request("/preferences").status == 200
