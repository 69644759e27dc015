"""The event stream and the routes of saved runs, through real gateways and a real agent."""

import asyncio
import secrets
import signal
import threading
import time

import pytest
from msgspec import json, msgpack

from fourgot import keys
from fourgot.bus import Bus
from fourgot.messages.answers import Answer
from fourgot.messages.notices import verbatim
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import MAX_QUERY_LENGTH, SearchRequest
from fourgot.research.runlog import MAX_EVENTS, RunLog
from fourgot_gateway.research.owners import HOLDER_OF_ID
from tests.harness import eventually, free_port
from tests.harness.model import calls, hangs, says
from tests.harness.sse import Stream, research
from tests.research.lab import ANSWER, FACT, QUESTION, Lab

API = "/api/v1/research"
ALICE, BOB = {"Cookie": "4got_owner=alice"}, {"Cookie": "4got_owner=bob"}


@pytest.fixture(scope="module")
def shared_lab(web):
    with Lab(web, "max-concurrent-runs 20", ["gateway"]) as running:
        limits = {"research-per-hour 0": "research-per-hour 2", "concurrent-runs 20": "concurrent-runs 1"}
        running.strict_port, running.strict = another_gateway(running, limits)
        yield running


@pytest.fixture
def lab(shared_lab):
    shared_lab.reset().model.script(says(ANSWER))
    return shared_lab


def another_gateway(lab, changes):
    config = changed = (lab.data / "4got.kdl").read_text()
    for old, new in changes.items():
        changed = changed.replace(old, new)
    lab.write("4got.kdl", changed)
    [process] = lab.start("gateway", port=(port := free_port()))
    lab.write("4got.kdl", config)
    return port, process


def logged(name, text):
    """The data of an event that a client gets as `text`."""
    forms = {"message": verbatim(text), "done": Answer(text)}
    return json.encode(forms[name]).decode() if name in forms else text


class Puppet:
    """A run whose events the test writes itself."""

    def __init__(self, lab):
        self._lab = lab
        self.run = secrets.token_hex(16)
        asked = ResearchRequest(self.run, HOLDER_OF_ID, "a question", SearchRequest("a question"))
        self._with_log(lambda log: log.start(asked, 100, self.run))
        lab.redis.client.zadd(keys.LIVE_RUNS, {self.run: time.time() + 600})

    def append(self, *events):
        async def append_all(log):
            for name, data in events:
                await log.append(name, logged(name, data))

        self._with_log(append_all)

    def append_unheard(self, name, data):
        """As if pub/sub had lost the event."""
        key, client = keys.run_log(self.run), self._lab.redis.client
        client.rpush(key, msgpack.encode([client.llen(key) + 1, name, logged(name, data)]))

    def stream(self):
        return Stream(self._lab, path=f"{API}/{self.run}/events")

    def _with_log(self, work):
        async def connected():
            async with Bus(self._lab.redis.url) as bus:
                await work(RunLog(bus, self.run))

        asyncio.run(connected())


def open_streams(lab):
    lines = lab.request("/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("fourgot_research_open_streams"))


def outcome(lab, run):
    return lab.sql(f"SELECT outcome FROM ai_research WHERE id = '{run}'")


def test_a_run_streams_numbered_events_and_ends_once(lab):
    lab.model.script(calls(("send", {"text": "One line.\n\n  Another: é"})), says(ANSWER))
    stream = Stream(lab, {"q": QUESTION})
    events = stream.rest()
    names, run = [event.name for event in events], events[0].json()["id"]
    assert stream.response.headers["Content-Type"].startswith("text/event-stream")
    assert stream.response.headers["X-Accel-Buffering"] == "no"
    assert [event.id for event in events] == [f"{run}:{n}" for n in range(len(events))]
    assert {"message", "eta", "source"} < set(names)
    assert (names[-1], names.count("done"), names.count("error")) == ("done", 1, 0)
    assert "One line.\n\n  Another: é" in [event.data for event in events]
    assert "412 metres" in events[-1].data
    assert "\n\n## Sources\n" in events[-1].data


def test_text_cannot_pass_for_an_event(lab):
    puppet = Puppet(lab)
    puppet.append(("message", "a\r\rid: x\r\nevent: done\n\ndata: b\n"), ("reset", ""), ("done", " c"))
    assert [(event.name, event.data) for event in puppet.stream().rest()] == [
        ("message", "a\n\nid: x\nevent: done\n\ndata: b\n"),
        ("reset", ""),
        ("done", " c"),
    ]


def test_a_client_resumes_on_any_gateway_with_exactly_what_it_missed(lab):
    released = threading.Event()
    lab.model.script(says(released.is_set, ANSWER))
    with Stream(lab, {"q": QUESTION}) as first:
        last = first.until("source")
    released.set()
    rest = Stream(lab, {"q": QUESTION}, last_id=last.id, port=lab.strict_port).rest()
    assert rest[-1].name == "done"
    assert first.events[1:] + rest == Stream(lab, last_id=first.events[0].id).rest()
    assert lab.request(API, {"q": QUESTION}, headers={"Last-Event-ID": rest[-1].id}).status == 204
    assert len(lab.model.requests) == 1


@pytest.mark.parametrize("last_id", ["0" * 32 + ":3", "0" * 32 + ":0", "7", "x:" + "9" * 5000])
def test_an_unknown_run_gets_one_error_and_never_a_new_run(lab, last_id):
    [event] = Stream(lab, {"q": QUESTION}, last_id=last_id).rest()
    assert event.name == "error"
    assert lab.request(API, {"q": QUESTION}, headers={"Last-Event-ID": event.id}).status == 204
    assert not lab.redis.client.zcard(keys.LIVE_RUNS)
    assert not lab.web.requests


def test_what_pub_sub_loses_comes_from_the_log_and_silence_brings_keep_alives(lab):
    puppet = Puppet(lab)
    puppet.append(("message", "1"))
    with puppet.stream() as stream:
        stream.until("message")
        puppet.append_unheard("message", "2")
        puppet.append(("delta", "3"))
        stream.until("delta")
        assert stream.response.readline() == b": keep-alive\n"
        puppet.append(("done", "4"))
        stream.rest()
    assert [event.data for event in stream.events] == ["1", "2", "3", "4"]


def test_a_client_that_reads_late_gets_the_whole_of_a_maximal_run(lab):
    puppet = Puppet(lab)
    backlog = [msgpack.encode([n, "delta", str(n)]) for n in range(1, MAX_EVENTS - 200)]
    with puppet.stream() as stream:
        lab.redis.client.rpush(keys.run_log(puppet.run), *backlog)
        puppet.append(*(("delta", str(n)) for n in range(MAX_EVENTS - 200, MAX_EVENTS + 50)), ("done", "end"))
        assert [event.data for event in stream] == [*map(str, range(1, MAX_EVENTS + 1)), "end"]


def test_open_streams_are_counted(lab):
    puppet = Puppet(lab)
    streams = [puppet.stream() for _ in range(3)]
    eventually(lambda: open_streams(lab) == 3)
    puppet.append(("done", "end"))
    assert all(stream.rest() for stream in streams)
    eventually(lambda: open_streams(lab) == 0)


@pytest.mark.parametrize(
    ("params", "headers", "status"),
    [
        ({}, {}, 400),
        ({"q": " \r\n"}, {}, 400),
        ({"q": "é" * (MAX_QUERY_LENGTH + 1)}, {}, 400),
        ({"q": "a", "time_range": "decade"}, {}, 400),
        ({"q": "a", "parent": "0" * 32}, {}, 404),
        ({"q": "a"}, {"Sec-Fetch-Site": "cross-site"}, 403),
        ({"q": "a"}, {"Sec-Fetch-Site": "same-site"}, 403),
        ({"q": "a"}, {"Referer": "http://elsewhere.example/"}, 403),
        ({"q": "a"}, {"Sec-Purpose": "prefetch;prerender"}, 403),
    ],
)
def test_a_refusal_is_a_status_with_a_reason(lab, params, headers, status):
    response = lab.request(API, params, headers=headers)
    assert (response.status, bool(response.json()["error"])) == (status, True)
    assert lab.request("/research", form=params, headers=headers).status == status
    assert not lab.redis.client.zcard(keys.LIVE_RUNS)


def test_the_button_researches_the_words_that_the_page_searched_for(lab):
    link = lab.request("/research", form={"q": "<3 on the Varda bridge"}, headers=ALICE).headers["Location"]
    Stream(lab, path=f"{API}/{link.rpartition('/')[2]}/events", headers=ALICE).rest()
    assert lab.web.seen("/engine")[0].query["q"] == "<3 on the Varda bridge"


def test_research_reads_the_first_page_of_results_whatever_page_a_link_names(lab):
    assert "412 metres" in research(lab, QUESTION, pageno=4)[-1].data


def test_head_starts_nothing(lab):
    assert lab.request(API, {"q": QUESTION}, method="HEAD").status == 405


def test_runs_are_limited_at_once_and_by_the_hour(lab):
    puppet = Puppet(lab)
    busy = lab.request(API, {"q": QUESTION}, port=lab.strict_port)
    assert (busy.status, busy.headers["Retry-After"]) == (503, "10")
    puppet.append(("done", ""))
    for _ in range(2):  # the refusal cost neither of them
        assert research(lab, QUESTION, port=lab.strict_port)[-1].name == "done"
    spent = lab.request(API, {"q": QUESTION}, port=lab.strict_port)
    assert spent.status == 429
    assert 1 <= int(spent.headers["Retry-After"]) <= 1800


def test_research_can_be_turned_off(lab):
    port, _ = another_gateway(lab, {"max-concurrent-runs 20": "enabled false"})
    assert "turned off" in lab.request(API, {"q": QUESTION}, port=port).json()["error"]
    page = lab.request("/search", {"q": QUESTION}, port=port)
    assert (page.status, "/research" in page.text, page.headers["Set-Cookie"]) == (200, False, None)


def test_a_run_belongs_to_its_owner(lab):
    events = research(lab, QUESTION, headers=ALICE)
    run, link = events[0].run, f"/research/{events[0].run}"
    for stranger in (BOB, {}):
        for path in (link, f"{link}/export", f"{link}/live"):
            assert lab.request(path, headers=stranger).status == 404
        for path in (f"{link}/stop", f"{link}/delete"):
            assert lab.request(path, form={}, headers=stranger).status == 404
        assert lab.request(API, {"q": "And?", "parent": run}, headers=stranger).status == 404
        assert [e.name for e in Stream(lab, last_id=events[0].id, headers=stranger).rest()] == ["error"]
        assert run not in lab.request("/research", headers=stranger).text
    assert run in lab.request("/research", headers=ALICE).text
    assert (
        lab.request(f"{link}/delete", form={}, headers=ALICE | {"Origin": "http://a.example"}).status == 403
    )
    assert lab.request(f"{link}/export", headers=ALICE).text == f"# {QUESTION}\n\n{events[-1].data}\n"


def test_a_token_owns_its_runs_anywhere_and_signing_in_loses_none(lab):
    token = {"Authorization": f"Bearer {lab.token('carol', 'user')}"}
    before, after = (research(lab, QUESTION, headers=who)[0].run for who in (BOB, BOB | token))
    assert [run in lab.request("/research", headers=token).text for run in (before, after)] == [False, True]
    assert all(run in lab.request("/research", headers=BOB | token).text for run in (before, after))
    assert lab.request(f"/research/{after}", headers=BOB).status == 404


def test_a_follow_up_reuses_the_sources(lab):
    run = research(lab, QUESTION)[0].run
    lab.web.requests.clear()
    lab.model.script(says("It opened to traffic in 1987 [1]."))
    events = research(lab, "When did it open?", parent=run)
    assert "1987" in events[-1].data
    assert not lab.web.seen("/bridge")
    assert QUESTION in lab.request(f"/research/{events[0].run}").text


def test_a_follow_up_shows_its_thread_before_the_agent_has_recorded_it(lab):
    parent = research(lab, QUESTION)[0].run
    run = research(lab, "When did it open?", parent=parent)[0].run
    lab.sql(f"DELETE FROM ai_research WHERE id = '{run}'")
    page = lab.request(f"/research/{run}").text
    assert QUESTION in page and "When did it open?" in page


def test_an_answer_outlasts_either_the_log_or_the_record(lab):
    unlogged, unrecorded = (research(lab, QUESTION)[0].run for _ in range(2))
    lab.redis.client.delete(keys.run_log(unlogged), keys.run_state(unlogged))
    lab.sql(f"DELETE FROM ai_research WHERE id = '{unrecorded}'")
    assert all(FACT[:-1] in lab.request(f"/research/{run}").text for run in (unlogged, unrecorded))


def test_stop_ends_the_stream_and_the_run(lab):
    lab.model.script(hangs())
    with Stream(lab, {"q": QUESTION}) as stream:
        run = stream.until("source").run
        assert lab.request(f"/research/{run}/stop", form={}).status == 303
        assert "stopped" in stream.until("error").data
    eventually(lambda: outcome(lab, run) == [("stopped",)])
    assert lab.request(f"/research/{run}/export").status == 409


def test_deleting_a_run_under_way_stops_it_and_forgets_its_events(lab):
    lab.model.script(hangs())
    with Stream(lab, {"q": QUESTION}) as stream:
        run = stream.until("source").run
        ended = lab.log.count("a research run ended")
        assert lab.request(f"/research/{run}/delete", form={}).status == 303
        stream.until("error")
    eventually(lambda: lab.log.count("a research run ended") > ended)
    assert (outcome(lab, run), lab.redis.client.keys(f"*run:{run}*")) == ([("stopped",)], [])
    assert lab.request(f"/research/{run}").status == 404


def test_a_stopping_gateway_lets_its_clients_go_elsewhere(lab):
    puppet = Puppet(lab)
    puppet.append(("message", "before"))
    stream = Stream(lab, last_id=f"{puppet.run}:0", port=lab.strict_port)
    with lab.open(f"/research/{puppet.run}/live", port=lab.strict_port) as page:
        last = stream.until("message")
        assert lab.strict.stop() == 0
        assert stream.rest() == []
        assert b'<meta http-equiv="refresh" content="2; ' in page.read()
    puppet.append(("done", "after"))
    assert [event.data for event in Stream(lab, last_id=last.id).rest()] == ["after"]


def test_a_killed_agent_and_then_an_absent_one_give_an_error(lab):
    lab.model.script(hangs())
    with Stream(lab, {"q": QUESTION}) as stream:
        run = stream.until("source").run
        lab.processes[0].stop(signal.SIGKILL)
        killed = time.monotonic()
        assert "Try again" in stream.until("error").data
    assert time.monotonic() - killed < 10  # the lease runs on Redis's clock, however busy the machine is
    assert outcome(lab, run) == [("interrupted",)]
    assert "no research-agent is running" in research(lab, QUESTION)[-1].data
    assert "Varda" not in lab.log
