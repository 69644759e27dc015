"""People's accounts, through a gateway with a search worker and an agent."""

import io
import json
import re
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from types import SimpleNamespace

import pytest

from fourgot_gateway.app import build_app
from tests.gateway.visitors import PASSWORD, Admin, Visitor, secret_in
from tests.harness import Cluster, eventually, fourgot
from tests.harness.model import says
from tests.harness.sse import Stream, research
from tests.harness.upstreams import json_engine
from tests.system.world import FACT, QUESTION, World

SITES = ("school.example/a", "games.example/b", "chat.games.example/c", "news.example/d")
SETTINGS = """
server { trusted-proxies "127.0.0.1"; hosts "Search.Example.org" "*.ts.example"; }
lens "school" { sites "school.example"; }
"""


@pytest.fixture(scope="module")
def world(web):
    return World(web)


@pytest.fixture(scope="module")
def site(web, world):
    listed = {"results": [{"url": f"https://{link}", "title": link, "content": ""} for link in SITES]}
    engine = json_engine("sites", web.serve("/sites", listed), 'category "news"')
    engine = engine.replace("{query}", "{query}&safe={safesearch}")
    with Cluster(["gateway", "search-worker", "research-agent"], SETTINGS + world.config + engine) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def admin(site):
    return Admin(site)


def command(site, *arguments, **options):
    return fourgot(*arguments, "--data", site.data, **options)


def ask(visitor, world, question=QUESTION, **params):
    """A thread, with the model's answer if the visitor may have it."""
    world.model.script(says(f"{FACT} Written. [1]"))
    events = research(visitor.site, question, headers=visitor.headers, **params)
    assert events[-1].name == "done", events
    return SimpleNamespace(run=events[0].run, text=events[-1].data)


def share(visitor, run):
    def link():
        response = visitor.send("POST", f"/research/{run}/share", headers={"Accept": "application/json"})
        return response.status == 200 and "/shared/" + response.json()["url"].rpartition("/")[2]

    return eventually(link)


def found(visitor, query="anything", **params):
    response = visitor.get("/search", **{"q": query, "format": "json", "categories": "news"} | params)
    assert response.status == 200, response.text
    return {result["url"].partition("//")[2] for result in response.json()["results"]}


@pytest.mark.parametrize("path", ["/", "/healthz", "/static/base.css", "/login", "/v1/models", "/nothing"])
def test_a_foreign_host_is_refused_on_every_route(site, path):
    response = site.request(path, headers={"Host": "rebound.example:8080"})
    assert (response.status, "`hosts`" in response.text) == (403, True)


@pytest.mark.parametrize(
    "host",
    ["localhost:1", "[::1]:80", "192.0.2.7", "nas", "nas.local", "search.example.org.", "a.ts.example"],
)
def test_addresses_local_names_and_listed_hosts_are_served(site, host):
    assert site.request("/healthz", headers={"Host": host}).status == 200


def test_a_stranger_gets_quotes_and_others_get_the_model(site, admin, world):
    asked_before = len(world.web.seen("/v1/chat/completions"))
    quoted = ask(Visitor(site), world).text
    assert ("41 kilometres" in quoted, len(world.web.seen("/v1/chat/completions"))) == (True, asked_before)
    assert "Written" in ask(admin, world).text
    assert "Written" in ask(SimpleNamespace(site=site, headers={}), world).text


def test_an_invitation_is_spent_by_its_button_and_only_once(site, admin):
    invitation, browser = admin.invite(" Zoë  Q "), Visitor(site)
    assert [Visitor(site).get("/login", invitation=invitation).status for _ in range(2)] == [200, 200]
    assert browser.post("/login", invitation=invitation, password="short").status == 400
    assert browser.post("/login", invitation=invitation, password=PASSWORD).headers["Location"] == "/"
    assert browser.name == "Zoë Q"
    assert Visitor(site).post("/login", invitation=invitation, password="another one").status == 401
    assert Visitor(site).post("/login", name="zoe\u0308 q ", password=PASSWORD).status == 303


def test_a_double_click_on_an_invitation_signs_in(site, admin):
    form = {"invitation": admin.invite("hasty"), "password": PASSWORD, "seed": "of this page"}
    clicks = [Visitor(site), Visitor(site)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda click: click.post("/login", **form), clicks))
    assert [click.name for click in clicks] == ["hasty", "hasty"]


def test_a_wrong_name_and_a_wrong_password_look_alike(site, admin):
    admin.add("known")
    replies = [
        Visitor(site).post("/login", name=name, password="wrong") for name in ("known", "nobod", "a\0b")
    ]
    assert {reply.status for reply in replies} == {401}
    assert replies[0].text.replace("known", "nobod") == replies[1].text


def test_guessing_is_slowed_but_locks_nobody_out(site, admin):
    owner, guesser, accomplice = admin.add("target"), Visitor(site), Visitor(site)

    def tries(visitor, count):
        return [visitor.post("/login", name="Target", password="guess").status for _ in range(count)]

    assert tries(guesser, 9) == [401] * 8 + [429]
    assert tries(accomplice, 4) == [401] * 3 + [429]
    assert guesser.post("/login", name="target", password=PASSWORD).status == 429
    assert Visitor(site).post("/login", name="target", password=PASSWORD).status == 303
    beside_the_guesser = Visitor(site, {"X-Forwarded-For": guesser.headers["X-Forwarded-For"]}, owner.cookies)
    assert beside_the_guesser.post("/login", name="target", password=PASSWORD).status == 303


def test_signing_in_ends_the_browser_s_earlier_session(site, admin):
    browser = admin.add("earlier")
    copy = Visitor(site, cookies=browser.cookies)
    browser.post("/login", token=admin.headers["X-API-Key"])
    assert (browser.name, copy.name) == ("boss", None)


def test_a_new_password_signs_out_other_devices_but_not_programs(site, admin):
    first, second = admin.add("changer"), Visitor(site)
    second.post("/login", name="changer", password=PASSWORD)
    program = first.make_token("script")
    assert first.post("/account/password", password="wrong", new_password="a new password").status == 403
    assert first.post("/account/password", password=PASSWORD, new_password="a new password").status == 303
    assert [each.name for each in (first, second, program)] == ["changer", None, "changer"]
    assert second.post("/login", name="changer", password=PASSWORD).status == 401


def test_a_program_s_token_cannot_take_over_an_account(site, admin):
    program, thief = admin.add("careful").make_token("leaked"), Visitor(site)
    thief.post("/login", token=program.headers["X-API-Key"])
    assert [each.post("/account/tokens", name="mine").status for each in (program, thief)] == [403, 403]


def test_someone_with_only_a_token_moves_to_a_password(site, admin):
    browser = Visitor(site)
    browser.post("/login", token=secret_in(admin.post("/admin/tokens", name="mover")))
    assert browser.post("/account/password", new_password=PASSWORD).status == 303
    admin.post("/admin/tokens/revoke", name="mover")
    assert browser.make_token("new").name == "mover"


def test_rotating_and_revoking_lose_no_research(site, admin, world):
    browser = admin.add("rotator")
    old = Visitor(
        site, {"X-API-Key": command(site, "token", "add", "cli", "--user", "Rotator").stdout.strip()}
    )
    run = ask(old, world).run
    new = Visitor(site, {"X-API-Key": command(site, "token", "rotate", "cli").stdout.removesuffix("\n")})
    eventually(lambda: old.name is None)
    assert new.get(f"/research/{run}").status == 200
    browser.post(
        "/account/revoke", id=re.findall(r'name="id" value="(\w+)"', browser.get("/account").text)[-1]
    )
    assert (new.name, browser.get(f"/research/{run}").status) == (None, 200)


def test_removal_ends_sessions_streams_and_links_and_a_namesake_inherits_nothing(site, admin, world):
    gone = admin.add("leaver", runs_per_day="2")
    gone.put_preferences(theme="dark")
    run, finish = ask(gone, world).run, Event()
    link = share(gone, run)
    world.model.script(says("Slowly", finish.is_set))
    with Stream(site, {"q": QUESTION}, headers=gone.headers) as stream:
        stream.until("delta")
        assert "shared links: 1" in command(site, "user", "remove", "leaver", input="").stdout
        assert stream.rest()[-1].name == "error"
    finish.set()
    assert (gone.name, site.request(link).status) == (None, 404)
    namesake = admin.add("leaver", runs_per_day="1")
    assert namesake.get(f"/research/{run}").status == 404
    assert namesake.get("/api/v1/preferences").json()["theme"] == "auto"
    assert ask(namesake, world)


def test_the_admin_withdraws_any_link(site, admin, world):
    owner = admin.add("sharer")
    run = ask(owner, world).run
    link = share(owner, run)
    assert link not in admin.get("/admin/people").text
    assert admin.post("/admin/links/withdraw", link=f" {site.url}{link}#source-1 ").status == 303
    assert (site.request(link).status, owner.get(f"/research/{run}").status) == (404, 200)


def test_a_person_downloads_everything_and_deletes_their_account(site, admin, world):
    person = admin.add("tidy")
    person.put_preferences(sites={"games.example": "block"})
    run, program = ask(person, world).run, person.make_token("backup")
    share(person, run)
    archive = zipfile.ZipFile(io.BytesIO(person.get("/account/export").body))
    everything = "".join(archive.read(name).decode() for name in archive.namelist())
    thread = archive.read(f"threads/{run}.md").decode()
    assert "41 kilometres" in thread and thread.count(f"# {QUESTION}") == 1
    assert json.loads(archive.read("preferences.json"))["sites"] == {"games.example": "block"}
    assert ("backup" in everything, "argon2" in everything, "digest" in everything) == (True, False, False)
    assert program.post("/account/delete", name="tidy").status == 403
    assert person.post("/account/delete", password=PASSWORD).status == 303
    assert (person.name, program.name) == (None, None)


def test_a_request_reads_no_table(site, admin):
    browser = admin.add("quick")
    program = browser.make_token("often")
    with closing(sqlite3.connect(site.data / "state/4got.db", isolation_level=None, timeout=30)) as database:

        def rename(old, new):
            for table in ("people", "credentials"):
                database.execute(f"ALTER TABLE {old}{table} RENAME TO {new}{table}")

        def served_without_tables():
            assert [len(found(each)) for each in (browser, program)] == [4, 4]
            rename("", "hidden_")
            try:
                return [each.get("/api/v1/preferences").status for each in (browser, program)] == [200, 200]
            finally:
                rename("hidden_", "")

        eventually(served_without_tables)  # the gateway forgets once more when it sees the new token


def test_preferences_follow_the_person_to_browsers_and_programs(site, admin, world):
    first, second = admin.add("roamer"), Visitor(site)
    second.post("/login", name="roamer", password=PASSWORD)
    program = first.make_token("script")
    first.post("/preferences/sites", block="games.example")
    wishes = {
        "answer_language": "de",
        "instructions": "Mention ducks.",
        "lenses": {"n": {"sites": ["news.example"]}},
    }
    saved = program.put_preferences(**wishes).json()
    assert (saved["sites"], saved["answer_language"]) == ({"games.example": "block"}, "de")
    assert program.put_preferences(**saved).json() == saved
    assert found(second) == found(program) == {"school.example/a", "news.example/d"}
    assert found(second, lens="n") == {"news.example/d"}
    assert "4got_sites" not in first.cookies
    ask(second, world)
    prompt = world.web.seen("/v1/chat/completions")[-1].body.decode()
    assert ("Mention ducks." in prompt, "German" in prompt) == (True, True)


@pytest.mark.parametrize(
    "wrong",
    [{"safesearch": 7}, {"colour": "red"}, {"sites": {"a b": "block"}}, {"sites": ["a.example"]},
     {"interface": "tlh"}, {"instructions": "x" * 2001}, {"lenses": {"": {}}},
     {"lenses": {"a": {"site": []}}}],
)  # fmt: skip
def test_a_wrong_preference_changes_nothing(admin, wrong):
    assert admin.put_preferences(theme="dark", **wrong).status == 400
    assert admin.get("/api/v1/preferences").json()["theme"] == "auto"


def test_pages_follow_the_preference_or_the_browser_and_programs_get_english(site, admin):
    german = Visitor(site, {"Accept-Language": "de-AT, en;q=0.5"}, admin.add("polyglot").cookies)
    assert '<html lang="de"' in german.get("/account").text
    german.put_preferences(interface="fr")
    assert '<html lang="fr"' in german.get("/account").text
    assert "limit is" in german.post("/search", q="a" * 2001, format="json").json()["error"]
    assert german.get("/api/v1/nothing").json() == {"error": "There is no such page."}


def test_an_account_holds_ten_thousand_site_rules(site, admin):
    person = admin.add("collector")
    listed = "\r\n".join([*(f"site:spam-{number}.example" for number in range(9_999)), "games.example"])
    assert person.post("/preferences", block=listed).status == 303
    assert found(person) == {"school.example/a", "news.example/d"}
    assert person.get("/search", q="anything", categories="news").text.count("spam-") == 0
    assert "10,000" in person.post("/preferences/sites", block="one-more.example").text
    opened = dict(re.findall(r'name="(opened:\w+)" value="(.*?)"', person.get("/preferences").text))
    assert person.post("/preferences", block=listed, theme="dark", **opened).status == 303


@pytest.mark.parametrize(("answer", "kept"), [({"keep": ""}, {"games.example": "block"}), ({}, {})])
def test_a_browser_s_preferences_are_offered_at_the_first_sign_in(site, admin, answer, kept):
    browser = Visitor(site)
    browser.post("/preferences/sites", block="games.example")
    browser.post("/login", invitation=admin.invite(f"keeper {len(kept)}"), password=PASSWORD)
    assert "/preferences/keep" in browser.get("/").text
    browser.post("/preferences/keep", **answer)
    assert "/preferences/keep" not in browser.get("/").text
    assert browser.make_token("a").get("/api/v1/preferences").json()["sites"] == kept


def test_locked_sites_hold_against_every_way_round(site, admin, web):
    child, allowed = admin.add("child"), {"school.example/a", "news.example/d"}
    program = child.make_token("script")
    assert command(site, "user", "set", "child", "--lock", "block=games.example").returncode == 0
    eventually(lambda: found(child) == allowed)
    child.put_preferences(sites={"chat.games.example/c": "pin"}, lenses={"g": {"sites": ["games.example"]}})
    assert found(child) == found(program) == found(child, "!sites anything") == allowed
    assert found(child, lens="g") == found(child, "site:games.example a") == set()
    assert child.post("/account/delete", password=PASSWORD).status == 403
    child.post("/logout")
    assert (child.name, found(child), len(found(Visitor(site)))) == (None, allowed, 4)
    child.post("/login", token=admin.headers["X-API-Key"])
    assert len(found(child)) == 4


def test_pages_offer_nothing_that_a_lock_refuses(site, admin):
    person = admin.add("minor")

    def offers():
        empty, account = person.get("/search", q="site:nowhere.example a").text, person.get("/account").text
        return "Try Google" in empty, "Delete this account" in account

    assert offers() == (True, True)
    admin.post(admin.page_of("minor"), safesearch="2")
    eventually(lambda: offers() == (False, False))


def test_a_locked_lens_holds_in_research_and_reading(site, admin, world):
    pupil = admin.add("pupil")
    parent = ask(pupil, world).run
    admin.post(admin.page_of("pupil"), lens="school")
    pupil.put_preferences(lenses={"school": {}})
    assert found(pupil) == found(pupil, lens="") == found(pupil, lens="school") == {"school.example/a"}
    reads = len(world.web.seen("/canal"))
    assert pupil.get("/api/v1/read", url=world.page).status == 403
    assert pupil.get("/search", q="!w canals").status == 403
    for params in ({}, {"url": world.page}, {"parent": parent, "url": f"{world.page}?again"}):
        world.model.script(says("Nothing."))
        research(site, "who built the locks", headers=pupil.headers, **params)
    assert len(world.web.seen("/canal")) == reads


@pytest.mark.parametrize("whose", ["a person's", "guests'"])
def test_a_locked_safe_search_holds_against_every_way_round(site, admin, web, world, whose):
    visitor = admin.add("teen") if whose == "a person's" else Visitor(site)
    path = admin.page_of("teen") if visitor.name else "/admin/guests"
    admin.post(path, safesearch="2")
    try:
        before = len(web.seen("/sites"))
        visitor.cookies |= {"4got_preferences": "safesearch:0", "4got_lenses": "lens:open|safesearch:0"}
        visitor.post("/preferences", safesearch="0")
        visitor.post("/preferences/keep", keep="")
        assert visitor.put_preferences(safesearch=0).status in (401, 403)
        visitor.cookies |= {"4got_lenses": "lens:open|safesearch:0"}
        for number, params in enumerate([{}, {"safesearch": 0}, {"lens": "open"}]):
            found(visitor, f"{whose} {number}", **params)
        research(site, f"{whose} question", headers=visitor.headers, categories="news", safesearch=0)
        assert len(web.seen("/sites")) >= before + 4
        assert {seen.query["safe"] for seen in web.seen("/sites")[before:]} == {"2"}
        assert visitor.get("/search", q="!g anything").status == 403
    finally:
        admin.post(path, safesearch="")
    assert visitor.get("/search", q="!g anything").status == 302


def test_nobody_reaches_another_s_data_on_any_route(site, admin, world):
    victim = admin.add("victim")
    victim.put_preferences(instructions="zebra wishes", sites={"zebra.example": "pin"})
    run, program = ask(victim, world, f"{QUESTION} zebra").run, victim.make_token("zebra token")
    eventually(lambda: "zebra" in victim.get("/research").text)
    own_ids = re.findall(r'name="id" value="(\w+)"', victim.get("/account").text)
    before = victim.get("/api/v1/preferences").json()
    values = {"run": run, "thread": run, "person": admin.page_of("victim").rpartition("/")[2]}
    form = {"id": own_ids[-1], "parent": run, "name": "victim", "run": run, "q": ""}
    stub = SimpleNamespace(bus=None)
    routes = sorted(
        (route.method, re.sub(r"{(\w+)}", lambda part: values.get(part[1], run), route.resource.canonical))
        for route in build_app(stub).router.routes()
        if route.method != "HEAD" and route.resource.canonical != "/logout"
    )
    other = admin.add("other", tier="deluxe")
    revoked = admin.add("revoked")
    admin.post(f"{admin.page_of('revoked')}/remove")
    for visitor in (Visitor(site), other, other.make_token("t"), revoked):
        for method, path in routes:
            response = visitor.post(path, **form) if method == "POST" else visitor.send(method, path)
            assert response.status < 500 or path == "/readyz", (method, path)
            assert b"zebra" not in response.body, (method, path)
            if path.startswith("/admin"):
                assert response.status in (401, 403), (method, path)
    # The admin sees that a token exists, and opens a run only on purpose.
    deliberate = (f"/admin/runs/{run}", f"/admin/people/{values['person']}")
    for method, path in routes:
        if method == "GET" and path not in deliberate:
            assert b"zebra" not in admin.get(path).body, path
    assert (victim.name, program.name) == ("victim", "victim")
    assert victim.get("/api/v1/preferences").json() == before
    assert "zebra" in victim.get(f"/research/{run}").text
    assert "/shared/" not in victim.get(f"/research/{run}").text


def test_the_panel_still_makes_and_revokes_a_token_with_an_allowance(site, admin, world):
    made = admin.post("/admin/tokens", name=" laptop ", tokens_per_day="100")
    laptop = Visitor(site, {"X-API-Key": secret_in(made)})
    ask(laptop, world)
    assert "model tokens (100)" in laptop.get("/api/v1/research", q=QUESTION).text
    assert "100 of 100" in admin.get("/admin/people").text
    assert admin.post("/admin/tokens", name="LAPTOP").status == 400
    admin.post("/admin/tokens/revoke", name="laptop")
    assert laptop.name is None


def test_the_terminal_locks_unlocks_and_invites_again(site, admin):
    browser = admin.add("forgetful")
    command(
        site,
        "user",
        "set",
        "forgetful",
        "--tier",
        "Deluxe",
        "--lock",
        "SafeSearch=strict",
        "--lock",
        "lens=School",
    )
    command(site, "user", "set", "forgetful", "--unlock", "lens")
    link = command(site, "user", "invite", "forgetful")
    anew = Visitor(site)
    anew.post("/login", invitation=link.stdout.strip().partition("=")[2], password="a new password")
    assert (browser.name, anew.get("/api/v1/preferences").json()["locks"]) == (None, {"safesearch": 2})
    assert 'badge">deluxe' in anew.get("/account").text


def test_a_typo_in_the_settings_blocks_no_command_and_a_link_outlives_a_restart():
    with Cluster(["gateway"]) as site:
        printed = re.search(r"invitation=(\S+)", site.log)[1]
        site.processes[0].stop()
        site.configure("server { prot 1; }")
        assert command(site, "user", "add", "ann", "--password-stdin", input=f"{PASSWORD}\r\n").stdout == ""
        assert "ann" in command(site, "user", "list").stdout
        assert command(site, "token", "list").returncode == 0
        site.configure("")
        site.start("gateway")
        browser = Visitor(site)
        assert browser.post("/login", invitation=printed).headers["Location"] == "/admin"
        assert browser.name == "first-admin"
        assert browser.post("/login", name="ann", password=PASSWORD).status == 303
