"""Threads, uploads and profiles over HTTP, through a real gateway and agent."""

import asyncio
import http.client
import json
import re
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from jsonschema import Draft202012Validator
from selectolax.lexbor import LexborHTMLParser

from fourgot import keys
from fourgot.bus.client import MAX_QUEUE_LENGTH
from fourgot.store import Database
from fourgot.store.runs import Run, Runs
from tests.gateway.test_search_api import OPENAPI
from tests.harness import eventually, fourgot
from tests.harness.model import Model, hangs, says
from tests.harness.processes import Response
from tests.harness.sse import Stream, research
from tests.harness.upstreams import json_engine
from tests.research.files import ENCRYPTED, SCANNED, pdf_of, printed, word_file
from tests.research.lab import ANSWER, FACT, QUESTION, Lab

API = "/api/v1/research"
AS_JSON = {"Accept": "application/json"}
FOLLOW_UP, OPENED = "When did it open?", "It opened to traffic in 1987 [1]."
LEASE = pdf_of(printed("This lease is about a flat."), printed("The tenant must give ninety days of notice."))


@pytest.fixture(scope="module")
def shared_lab(web):
    strong = Model(web, "/strong", models=("large",))
    profile = f'profile "strong" {{\n{strong.settings}require "deluxe"\n}}\ndeep {{ require "admin"; }}'
    lab = Lab(web, profile, ["gateway"])
    news = web.serve(
        "/news", {"results": [{"url": f"{web.url}/river", "title": "Floods", "content": "Oste"}]}
    )
    engine = json_engine("gazette", news, 'category "news"').replace("{query}", "{query}&t={time-range}")
    lens = 'lens "here" { sites "127.0.0.1"; }\nserver { research-per-hour 1000; }'
    settings = (lab.data / "4got.kdl").read_text().replace("server { research-per-hour 0; }", lens)
    lab.write("4got.kdl", settings + engine)
    with lab:
        lab.strong, lab.member = strong, {"X-API-Key": lab.token("member", "deluxe")}
        yield lab


@pytest.fixture
def lab(shared_lab):
    shared_lab.reset().model.script(says(ANSWER))
    return shared_lab


@pytest.fixture
def me(request):
    return {"Cookie": f"4got_owner={re.sub('[^a-z0-9]', '', request.node.name)}"}


def post(lab, body, content_type, headers=None, path=API):
    with closing(http.client.HTTPConnection("127.0.0.1", lab.port, timeout=90)) as connection:
        connection.request("POST", path, body, {"Content-Type": content_type, **AS_JSON, **(headers or {})})
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read())


def ask(lab, headers=None, **fields):
    return post(lab, json.dumps({"q": QUESTION, **fields}), "application/json", headers)


def upload(lab, files, headers=None, path=API, **fields):
    parts = [(f'name="{name}"', value.encode()) for name, value in fields.items()]
    parts += [(f'name="file"; filename="{name}"', content) for name, content in files.items()]
    body = b"".join(
        f"--cut\r\nContent-Disposition: form-data; {about}\r\n\r\n".encode() + content + b"\r\n"
        for about, content in parts
    )
    return post(lab, body + b"--cut--\r\n", "multipart/form-data; boundary=cut", headers, path)


def thread(lab, headers):
    first = ask(lab, headers).json()["id"]
    lab.model.script(says(OPENED))
    return first, ask(lab, headers, q=FOLLOW_UP, parent=first).json()["id"]


def listed(lab, headers, **params):
    return lab.request("/research", params, headers=headers | AS_JSON).json()


def act(lab, run, action, headers):
    return lab.request(f"/research/{run}/{action}", form={}, headers=headers | AS_JSON)


def asked_for(lab, run):
    [(details,)] = lab.sql(f"SELECT details FROM ai_research WHERE id = '{run}'")
    return json.loads(details)["request"]


def assert_is(schema, value):
    Draft202012Validator({"$ref": f"#/components/schemas/{schema}", **OPENAPI}).validate(value)


def test_a_post_gives_the_finished_answer_or_streams(lab):
    answer = ask(lab, categories=["general"], safesearch=0, parent=None).json()
    assert_is("Answer", answer)
    assert (answer["question"], answer["text"], answer["model"]) == (QUESTION, FACT, "scripted")
    streamed = post(lab, b'\xef\xbb\xbf{"q": "Varda"}', "application/json", {"Accept": "*/*"})
    assert "\nevent: done\n" in streamed.text
    lab.results = []
    failed = ask(lab)
    assert (failed.status, failed.json().keys()) == (502, {"error", "id", "url", "question"})


@pytest.mark.parametrize(
    ("body", "content_type", "reason"),
    [
        ("[]", "application/json", "JSON object"),
        (b'{"q": "\xff"}', "application/json", "JSON object"),
        ('{"q": {"a": 1}}', "application/json", "JSON object"),
        ('{"q": "a", "depth": "deeper"}', "application/json", "normal or deep"),
        ('{"q": "a", "profile": "weak"}', "application/json", "default, strong"),
        ("nonsense", "multipart/form-data", "multipart"),
        ("nonsense", "multipart/form-data; boundary=cut", "multipart"),
        (
            '--cut\r\nContent-Disposition: form-data; name="q"\r\n\r\nab',
            "multipart/form-data; boundary=cut",
            "multipart",
        ),
    ],
)
def test_a_wrong_body_is_refused_with_its_cause(lab, body, content_type, reason):
    refused = post(lab, body, content_type)
    assert (refused.status, reason in refused.json()["error"]) == (400, True), refused.text


def test_a_thread_is_one_entry_one_page_one_export_and_one_delete(lab, me):
    first, second = thread(lab, me)
    [entry] = listed(lab, me)["threads"]
    assert_is("Thread", entry)
    assert (entry["id"], entry["question"], entry["questions"]) == (first, QUESTION, 2)
    for run in (first, second):
        for path in (f"/research/{run}", f"/research/{run}/export?thread=true"):
            assert re.search("(?s)412 metres.*When did it open.*1987", lab.request(path, headers=me).text)
    assert "412" not in lab.request(f"/research/{second}/export", headers=me).text

    once, twice = (act(lab, second, "delete", me) for _ in range(2))
    assert once.headers["Location"] == twice.headers["Location"]
    assert act(lab, second, "delete", {"Cookie": "4got_owner=other"}).status == 404
    assert listed(lab, me)["threads"] == []
    assert {lab.request(f"/research/{run}", headers=me).status for run in (first, second)} == {404}
    assert ask(lab, me, parent=first).status == 404
    assert act(lab, first, "restore", {"Cookie": "4got_owner=other"}).status == 404
    act(lab, second, "restore", me)
    assert listed(lab, me)["threads"] == [entry]


def test_the_list_pages_and_finds_words_in_questions_and_answers(lab, me):
    first, _ = thread(lab, me)
    [(owner,)] = lab.sql(f"SELECT owner FROM threads WHERE id = '{first}'")

    async def add_more():
        async with Database(f"sqlite:///{lab.data}/state/4got.db") as database:
            for number in range(30):
                await Runs(database).start(
                    Run(f"{number:032}", owner, f"Größe {number}", 2e9, 2e9, outcome="failed")
                )

    asyncio.run(add_more())
    pages = [listed(lab, me, page=number) for number in (1, 2, 3)]
    assert [(len(page["threads"]), page["more"]) for page in pages] == [(25, True), (6, False), (0, False)]
    counts = {"varda TRAFFIC": 1, '"412 metres"': 1, "GRÖßE 29": 1, "varda größe": 0, "%": 0, "\0_": 0}
    assert {words: len(listed(lab, me, q=words)["threads"]) for words in counts} == counts
    assert listed(lab, {}, q="varda")["threads"] == []


def test_a_shared_link_is_read_only_and_ends_when_it_is_revoked_or_deleted(lab):
    runs = thread(lab, {})  # whoever knows an id owns this thread, so the shared page must hold none
    link = act(lab, runs[0], "share", {}).json()["url"].removeprefix(lab.url)
    page = lab.request(link).text
    assert "412 metres" in page and "1987" in page and "1987" in lab.request(f"{link}/export").text
    assert not any(run[:8] in page for run in runs) and "/delete" not in page
    act(lab, runs[1], "unshare", {})
    another = act(lab, runs[1], "share", {}).json()["url"].removeprefix(lab.url)
    assert (lab.request(link).status, lab.request(another).status) == (404, 200)
    act(lab, runs[1], "delete", {})
    assert lab.request(another).status == 404


def test_a_thread_that_is_deleted_while_the_database_is_locked_stays_deleted(lab, me):
    with closing(sqlite3.connect(lab.data / "state/4got.db", timeout=30)) as database:
        saved = ask(lab, me).json()["id"]
        database.execute("BEGIN IMMEDIATE")
        lab.model.script(hangs())
        with Stream(lab, {"q": QUESTION}, headers=me) as stream:
            unsaved = stream.until("source").run
        assert [act(lab, run, "delete", me).status for run in (saved, unsaved)] == [303, 303]
        assert listed(lab, me)["threads"] == []
    recorded = f"SELECT 1 FROM threads JOIN ai_research USING (id) WHERE deleted AND id IN {saved, unsaved}"
    eventually(lambda: len(lab.sql(recorded)) == 2)
    lab.redis.client.delete(*map(keys.deleted_thread, (saved, unsaved)))
    assert {lab.request(f"/research/{run}", headers=me).status for run in (saved, unsaved)} == {404}


@pytest.mark.parametrize(
    "scope", [{"q": "!news Oste"}, {"q": "Oste !gazette"}, {"q": "Oste", "categories": "news"}]
)
def test_a_follow_up_keeps_the_bang_filters_and_lens_unless_it_has_its_own(lab, scope):
    run = ask(lab, time_range="week", language="de", lens="here", **scope).json()["id"]
    lab.web.requests.clear()
    kept = ask(lab, q="Which birds live there?", parent=run).json()["id"]
    assert ({seen.query["t"] for seen in lab.web.seen("/news")}, lab.web.seen("/engine")) == ({"week"}, [])
    assert asked_for(lab, kept)["search"] | {"query": "Oste"} == asked_for(lab, run)["search"]
    changed = asked_for(lab, ask(lab, q="!web :fr And the bridge?", parent=kept).json()["id"])["search"]
    assert (changed["categories"], changed["params"]["language"]) == (["general"], "fr")


def test_an_upload_is_cited_by_page_and_makes_its_thread_private(lab, me):
    first = ask(lab, me).json()["id"]
    link = act(lab, first, "share", me).json()["url"].removeprefix(lab.url)
    lab.model.script(says("The tenant must give ninety days of notice."))
    answer = upload(lab, {"C:\\\\flat\\\\lease.pdf": LEASE}, me, q="What notice is due?", parent=first).json()
    [source] = [source for source in answer["sources"] if source["kind"] == "upload"]
    assert (source["title"], answer["claims"][0]["citations"][0]["source"]) == ("lease.pdf", source["number"])
    assert ", p. 2</a>" in lab.request(f"/research/{first}", headers=me).text
    assert (lab.request(link).status, act(lab, first, "share", me).status) == (404, 409)


def test_an_unreadable_attachment_leaves_the_shared_link_working(lab, me):
    first = ask(lab, me).json()["id"]
    link = act(lab, first, "share", me).json()["url"].removeprefix(lab.url)
    failed = upload(lab, {"locked.pdf": ENCRYPTED}, me, q="What notice is due?", parent=first).json()["id"]
    shared, own = lab.request(link), lab.request(f"/research/{failed}", headers=me).text
    assert (shared.status, "412 metres" in shared.text, "locked.pdf" in shared.text) == (200, True, False)
    assert "Choose other files" in own and "Try again</button>" not in own


def test_a_second_file_with_the_same_name_and_question_gets_its_own_run(lab, me):
    lab.model.script(hangs())
    first, again, other = (
        upload(lab, {"rent.txt": text}, me, "/research", q="What is the rent?").headers["Location"][-32:]
        for text in (b"The rent is 500 crowns.", b"The rent is 500 crowns.", b"The rent is 900 crowns.")
    )
    assert first == again != other
    for run in (first, other):
        act(lab, run, "stop", me)


def test_the_results_page_shows_the_latest_answer_and_no_page_forks_its_thread(lab, me):
    def send(**form):
        run = lab.request("/research", form=form, headers=me).headers["Location"][-32:]
        eventually(lambda: lab.sql(f"SELECT 1 FROM ai_research WHERE id = '{run}' AND finished"))
        return run

    first = send(q=QUESTION)
    lab.model.script(says(OPENED))
    second = send(q=FOLLOW_UP, parent=first)
    results = lab.request("/search", {"q": QUESTION}, headers=me).text
    assert "1987" in results and f'name="parent" value="{second}"' in results
    assert asked_for(lab, send(q="In which year?", parent=first))["parent"] == second
    assert send(q="Thanks!", parent=second) == second
    assert listed(lab, me)["threads"][0]["questions"] == 3


def test_a_file_that_has_no_answer_offers_the_web_and_a_stranger_a_sign_in(lab, me):
    stranger = me | {"X-Forwarded-For": "203.0.113.9"}  # who gets quotes
    first = upload(lab, {"shopping.txt": b"Buy milk and eggs."}, stranger, q=QUESTION).json()["id"]
    page = LexborHTMLParser(lab.request(f"/research/{first}", headers=stranger).text)
    assert page.css_first(".oracle-box h2").text() == "Not found" and not lab.web.seen("/engine")
    assert "Sign in for written answers" in page.css_first(".oracle-box").text()
    assert "Sign in for written answers" in lab.request("/research/new", headers=stranger).text
    assert "Sign in for written answers" not in lab.request("/research/new", headers=me).text

    offer = {field.attributes["name"]: field.attributes["value"] for field in page.css("form.web [name]")}
    second = lab.request("/research", form=offer, headers=stranger).headers["Location"]
    eventually(lambda: "412 metres" in lab.request(second, headers=stranger).text)


def test_only_its_owner_names_and_pins_a_thread(lab, me):
    def rename(title, headers=me):
        return lab.request(f"/research/{first}/rename", form={"title": title}, headers=headers).status

    first, stranger = ask(lab, me).json()["id"], {"Cookie": "4got_owner=other"}
    assert (rename("a", stranger), act(lab, first, "pin", stranger).status, rename("a" * 201)) == (
        404,
        404,
        400,
    )
    assert (rename("<b>Crossings</b>\0"), act(lab, first, "pin", me).status) == (303, 303)
    ask(lab, me)
    [found] = listed(lab, me, q="crossings varda")["threads"]
    assert (found["title"], found["pinned"]) == ("<b>Crossings</b>", True)
    assert listed(lab, me)["threads"][0] == found
    assert "<b>" not in lab.request("/research", headers=me).text
    rename(" ")
    assert listed(lab, me, q="crossings")["threads"] == []


def test_a_thread_is_named_and_pinned_from_the_terminal(lab):
    run = ask(lab, lab.member).json()["id"]
    for command in (["rename", run, "Über die Oste"], ["pin", run]):
        done = fourgot("threads", *command, "--url", lab.url, "--token", lab.member["X-API-Key"])
        assert done.returncode == 0, done.stderr
    [found] = listed(lab, lab.member, q="uber")["threads"]
    assert (found["title"], found["pinned"]) == ("Über die Oste", True)


def test_five_files_of_five_types_are_read_and_nothing_is_searched_for(lab):
    files = {
        "a.docx": word_file("<p><r><t>The Word toll is one crown.</t></r></p>"),
        "b.HTM": b"<p>The HTML toll is two crowns.</p>",
        "c.md": b"# Tolls\r\n\r\nThe Markdown toll is three crowns.",
        "d.csv": "kind;toll\nCSV;four crowns".encode("utf-8-sig"),
        "e.txt": "The text toll is five crowns.".encode("utf-16"),
    }
    assert [source["title"] for source in upload(lab, files).json()["sources"]] == list(files)
    prompt = json.dumps(lab.model.requests[0])
    assert all(f"{number} crown" in prompt for number in ("one", "two", "three", "four", "five"))
    assert not lab.web.seen("/engine")


@pytest.mark.parametrize(
    ("files", "status", "reason"),
    [
        ({"big.txt": b"a" * (20 * 1024 * 1024 + 1)}, 413, "big.txt is too large"),
        ({f"{name}.txt": b"a" for name in "abcdef"}, 413, "more than 5 files"),
        ({"none.txt": b""}, 400, "none.txt is empty"),
        ({"scan.pdf": SCANNED}, 502, "scan.pdf.*(scanned|no text)"),
        ({"fine.txt": b"Fine.", "locked.pdf": ENCRYPTED}, 502, "locked.pdf.*password"),
    ],
    ids=["large", "many", "empty", "scanned", "encrypted"],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(lab, files, status, reason):
    refused = upload(lab, files, q="What does it say?")
    assert (refused.status, bool(re.search(reason, refused.json()["error"]))) == (status, True), refused.text
    if status != 502:
        assert 'value="What does it say?"' in upload(lab, files, path="/research", q="What does it say?").text


def test_a_profile_needs_its_tier_and_passes_to_follow_ups(lab):
    lab.strong.script(says(ANSWER))
    assert (ask(lab, profile="strong").status, ask(lab, lab.member, depth="deep").status) == (401, 403)
    first = ask(lab, lab.member, profile="strong").json()
    second = ask(lab, lab.member, parent=first["id"]).json()
    assert all("large" in answer["model"] for answer in (first, second)) and not lab.model.requests
    assert "Written by <bdi>large" in lab.request(f"/research/{first['id']}", headers=lab.member).text


def test_a_form_that_is_sent_twice_at_once_starts_one_run_for_one_owner(lab):
    seed = re.search(r'name="seed" value="(\w+)"', lab.request("/").text)[1]
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: lab.request("/research", form={"q": QUESTION, "seed": seed}), "ab"))
    assert len({(each.headers["Location"], each.headers["Set-Cookie"]) for each in both}) == 1


def test_a_finished_run_is_replayed_from_the_database_when_redis_has_forgotten_it(lab):
    events = research(lab, QUESTION)
    lab.redis.client.delete(keys.run_log(events[0].run), keys.run_state(events[0].run))
    again = Stream(lab, last_id=events[2].id).rest()
    assert [(event.name, event.data) for event in again] == [
        (event.name, event.data) for event in events[-2:]
    ]


def test_a_full_queue_gives_503_and_spends_nothing(lab):
    agent, queue, client = lab.processes[0].popen, keys.jobs("research-agent"), lab.redis.client
    client.delete("none", *client.keys(keys.rate_limit("research runs", "*")))
    agent.send_signal(signal.SIGSTOP)
    try:
        client.rpush(queue, *range(MAX_QUEUE_LENGTH + 50))
        refused = upload(lab, {"notes.txt": b"Some notes."}, q="What do they say?")
    finally:
        client.delete(queue)
        agent.send_signal(signal.SIGCONT)
    assert (refused.status, "Retry-After" in refused.headers) == (503, True)
    next_slots = client.mget("none", *client.keys(keys.rate_limit("research runs", "*")))
    assert all(float(due) <= time.time() * 1000 for due in filter(None, next_slots))
    assert lab.sql("SELECT 1 FROM uploads WHERE name = 'notes.txt'") == []


def test_a_client_that_opens_every_run_it_can_leaves_half_for_others(lab):
    def start(headers):
        with lab.open(API, {"q": QUESTION}, headers=headers) as response:
            return response.status

    eventually(lambda: not lab.redis.client.zcard(keys.LIVE_RUNS))
    lab.model.script(hangs())
    assert [start({}) for _ in range(20)] == [200] * 10 + [503] * 10
    assert [start(lab.member) for _ in range(4)] == [200] * 4
    for run in lab.redis.client.zrange(keys.LIVE_RUNS, 0, -1):
        act(lab, run.decode(), "stop", lab.member)


def test_the_stream_of_a_revoked_token_ends(lab):
    lab.model.script(hangs())
    with Stream(lab, {"q": QUESTION}, headers=lab.member) as stream:
        stream.until("source")
        fourgot("token", "revoke", "member", "--data", lab.data)
        assert "revoked" in stream.until("error").data
