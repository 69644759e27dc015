"""`4got search`, `read`, `ask`, `threads` and `mcp`, against a running instance."""

import asyncio
import json
import os
import pty
import re
import select
import signal
import subprocess
import termios
import threading

import pytest
from mcp import Client, StdioServerParameters

from fourgot import keys
from tests.harness import eventually, eventually_async, fourgot, free_port
from tests.harness.model import calls, hangs, says
from tests.harness.processes import FOURGOT, environment
from tests.research.lab import ANSWER, FACT, QUESTION, Lab

# It would retitle the window, write to the clipboard, clear the screen and reverse the text.
HOSTILE = "\x1b]0;pwned\x07\x1b]52;c;cHduZWQ=\x07\x9b2J\u202e"
# Colours, and the cursor movements that redraw the progress.
OUR_CODES = re.compile(r"\x1b\[(?:[\d;]*m|\?25[lh]|2K|1A)")


def assert_harmless(text):
    assert not re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]", text)


def is_idle(lab):
    return not lab.redis.client.zcard(keys.LIVE_RUNS)


@pytest.fixture(scope="module")
def running(web):
    with Lab(web, 'require "deluxe"; context-tokens 200000; max-runtime-seconds 600', ["gateway"]) as started:
        started.client_env = {"FOURGOT_URL": started.url, "FOURGOT_TOKEN": started.token("me", "deluxe")}
        started.client_env["XDG_STATE_HOME"] = str(started.data / "client")
        yield started


@pytest.fixture
def lab(running):
    return running.reset()


class Terminal:
    """A `4got` command on a pseudo-terminal."""

    def __init__(self, lab, *arguments):
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (40, 120))
        env = {**lab.client_env, "TERM": "xterm-256color", "NO_COLOR": "", "COLUMNS": 120}
        self.process = subprocess.Popen(
            [FOURGOT, *arguments],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=environment(env),
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        )
        os.close(slave)
        self.raw = b""

    @property
    def text(self):
        return OUR_CODES.sub("", self.raw.decode(errors="replace"))

    def shows(self, text):
        while text not in self.text:
            assert self._read(), self.text

    def types(self, text):
        os.write(self._master, text.encode())

    def finish(self):
        while self._read():
            pass
        os.close(self._master)
        return self.process.wait(30)

    def _read(self):
        assert select.select([self._master], [], [], 60)[0], self.text
        try:
            self.raw += (chunk := os.read(self._master, 65536))
        except OSError:  # how Linux says that the command has ended
            return b""
        return chunk


def test_search_in_a_pipe_is_markdown(lab):
    found = fourgot("search", "varda", "[bridge]", "-n", 1, "--url", lab.url.removeprefix("http://") + "/")
    title = r"varda \[bridge\] 1"
    assert (found.returncode, found.stderr) == (0, "")
    assert found.stdout == f"1. [{title}]({lab.results[0]})\n   {title}\n"


def test_what_the_locale_cannot_show_is_escaped(lab):
    found = fourgot("search", "潮", "-n", 1, env=lab.client_env | {"PYTHONIOENCODING": "latin-1"})
    assert (found.returncode, found.stdout.partition("]")[0]) == (0, r"1. [\u6f6e 1")
    found = fourgot("search", "é 🌊", "--json", env=lab.client_env | {"PYTHONIOENCODING": "latin-1"})
    assert json.loads(found.stdout)["query"] == "é 🌊"


def test_search_as_json_is_the_apis_response(lab):
    found = fourgot("search", "brücke", "--json", env=lab.client_env)
    assert json.loads(found.stdout) == lab.search("brücke")
    assert len(json.loads(found.stdout)["results"]) == 2


def test_search_on_a_terminal_shows_answers_and_results_in_colour(lab):
    terminal = Terminal(lab, "search", "6*7")
    assert terminal.finish() == 0
    assert re.search(rf"(?s)= 42.* 1\. 6\*7 1.*{lab.results[0]}.*lab.* 2\. ", terminal.text)
    assert b"\x1b[1m" in terminal.raw


def test_read_prints_a_chunk_and_says_when_there_is_more(lab):
    url = lab.page("long", "\n\n".join(f"Span {n} is of steel{HOSTILE}. " * 9 for n in range(80)))
    first = fourgot("read", url, env=lab.client_env)
    assert first.stdout.startswith("Span 0 is of steel") and "add --chunk 2" in first.stderr
    assert_harmless(first.stdout)
    last = json.loads(fourgot("read", url, "--chunk", 2, "--json", env=lab.client_env).stdout)
    assert (last["url"], last["chunk"], "Span 79" in last["markdown"]) == (url, 2, True)
    assert "Only part" not in first.stderr
    teaser = f"<article><p>{'The span is of steel. ' * 20}</p><p>Subscribe to continue reading.</p></article>"
    assert "Only part" in fourgot("read", lab.web.serve("/paid", teaser), env=lab.client_env).stderr
    absent = fourgot("read", f"{lab.web.url}/missing", env=lab.client_env)
    assert (absent.returncode, absent.stdout, "404" in absent.stderr) == (1, "", True)


def test_ask_in_a_pipe_is_the_answer_alone(lab):
    lab.model.script(says(f"{ANSWER}\n\nIt is{HOSTILE} long."))
    asked = fourgot("ask", *QUESTION.split(), env=lab.client_env)
    assert (asked.returncode, asked.stderr) == (0, "")
    assert asked.stdout.startswith(FACT.removesuffix("."))
    assert re.search(rf"## Sources\n\n- \[1\] \[.*\]\({lab.results[0]}\)\n", asked.stdout)
    assert_harmless(asked.stdout)


def test_ask_as_json_has_the_claims_and_sources(lab):
    lab.model.script(says(ANSWER))
    token = lab.client_env["FOURGOT_TOKEN"]
    answer = json.loads(
        fourgot("ask", QUESTION, "--json", "--url", lab.url, "--token", f"{token}\r\n").stdout
    )
    assert (answer["question"], answer["text"]) == (QUESTION, FACT)
    assert answer["sources"][0]["url"] == lab.results[0]
    assert FACT in answer["claims"][0]["citations"][0]["passage"]


def test_ask_on_a_terminal_shows_progress_as_it_happens(lab):
    seen = threading.Event()
    lab.model.script(
        calls(
            ("send", {"text": f"Measuring{HOSTILE}"}), ("eta", {"seconds": 50, "job_name": f"Spans{HOSTILE}"})
        ),
        says(f"**Long**{HOSTILE}. ", seen.is_set, f"{ANSWER} See <http://a.example/%1B%5B2J> &#x202e;."),
    )
    terminal = Terminal(lab, "ask", QUESTION)
    for progress in ("Read “", "Measuring", " about 4", "**Long**"):
        terminal.shows(progress)
    seen.set()
    assert terminal.finish() == 0
    assert "412 metres" in terminal.text and lab.results[0] in terminal.text
    assert b"\x1b[1mLong" in terminal.raw
    assert_harmless(terminal.text)


def test_ctrl_c_stops_the_run_and_gives_the_cursor_back(lab):
    lab.model.script(says("Thinking it over. ", lambda: False))
    terminal = Terminal(lab, "ask", QUESTION)
    terminal.shows("Thinking it over")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish() == 130
    assert b"\x1b[?25h" in terminal.raw and "Traceback" not in terminal.text
    eventually(lambda: is_idle(lab), 20)


def test_ctrl_c_ends_a_deep_report_with_what_it_has(lab):
    lab.model.script(hangs())
    terminal = Terminal(lab, "ask", QUESTION, "--depth", "deep")
    terminal.shows("2 read")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish() == 0
    assert "stopped early" in terminal.text and "412 metres" in terminal.text


def test_ask_sends_a_file_continues_and_resumes(lab, tmp_path):
    (notes := tmp_path / "notes é.md").write_text("# Tolls\r\n\r\nCrossing costs nine crowns.", "utf-8-sig")
    lab.model.script(says("Crossing costs nine crowns."))
    first = json.loads(fourgot("ask", "What is the toll?", "-f", notes, "--json", env=lab.client_env).stdout)
    assert [source["title"] for source in first["sources"] if source["kind"] == "upload"] == [notes.name]
    second = fourgot("ask", "--continue", input="And for a bicycle?\n", env=lab.client_env)
    assert fourgot("ask", "--resume", env=lab.client_env).stdout == second.stdout
    exported = fourgot("threads", "export", first["url"], env=lab.client_env).stdout
    assert re.findall("^# (.*)", exported, re.MULTILINE) == ["What is the toll?", "And for a bicycle?"]
    assert "cannot be shared" in fourgot("threads", "share", first["id"], env=lab.client_env).stderr
    assert fourgot("threads", "list", "bicycle", env=lab.client_env).stdout.startswith(first["id"])
    assert fourgot("threads", "delete", first["id"], env=lab.client_env).returncode == 0
    assert "no such research" in fourgot("ask", "--continue", "And?", env=lab.client_env).stderr


def test_ask_with_no_question_is_a_conversation(lab):
    terminal = Terminal(lab, "ask")
    for line, answer in [("First one?", "Alpha"), ("Second one?", "Beta"), ("/new\nThird one?", "Gamma")]:
        lab.model.script(says(f"{answer} is \\(a_1 * b\\). {ANSWER}"))
        terminal.shows("> ")
        terminal.raw = b""
        terminal.types(f"{line}\n")
        terminal.shows(f"{answer} is a_1 * b")
    terminal.shows("Written by scripted")
    terminal.raw = terminal.raw.rpartition(b"Written by")[2]
    terminal.shows("> ")
    terminal.types("\x04")
    assert terminal.finish() == 0
    parents = lab.sql(
        "SELECT parent IS NOT NULL FROM ai_research WHERE question LIKE '% one?' ORDER BY started"
    )
    assert parents == [(0,), (1,), (0,)]


def test_ask_resumes_when_the_gateway_is_killed_and_comes_back(lab):
    back = threading.Event()
    lab.model.script(says("So far. ", back.is_set, ANSWER))
    terminal = Terminal(lab, "ask", QUESTION)
    terminal.shows("So far.")
    lab.processes[-1].stop(signal.SIGKILL)
    back.set()
    lab.start("gateway")
    assert terminal.finish() == 0
    assert "412 metres" in terminal.text
    assert len(lab.model.requests) == 1


def test_a_failure_is_one_line_and_status_1(lab):
    refused = fourgot("ask", QUESTION, "--url", lab.url)
    absent = fourgot("search", "bridge", "--json", "--url", f"http://me:hunter2@127.0.0.1:{free_port()}")
    lab.results = []
    fruitless = fourgot("ask", QUESTION, env=lab.client_env)
    for failed in (refused, absent, fruitless):
        assert (failed.returncode, failed.stdout) == (1, "")
        assert re.fullmatch("4got: .*\n", failed.stderr)
    assert "tier deluxe" in refused.stderr and "FOURGOT_TOKEN" in refused.stderr
    assert "4got serve" in absent.stderr and "hunter2" not in absent.stderr


def test_nothing_that_an_instance_sends_reaches_the_terminal_as_a_control_character(lab):
    result = {"url": f"http://a.example/{HOSTILE}", "title": f"[red]T{HOSTILE}", "content": HOSTILE}
    body = {
        "results": [result | {"engines": [HOSTILE], "publishedDate": HOSTILE}],
        "answers": [HOSTILE],
        "unresponsive_engines": [["bing", HOSTILE]],
    }
    url = lab.web.serve("/rogue/search", body).removesuffix("search")
    terminal = Terminal(lab, "search", "x", "--url", url)
    piped, as_json = (fourgot("search", "x", "--url", url, *more) for more in ([], ["--json"]))
    assert terminal.finish() == 0
    assert "[red]T" in terminal.text and "No answer from bing" in piped.stderr
    assert json.loads(as_json.stdout) == body
    assert_harmless(terminal.text + piped.stdout + piped.stderr + as_json.stdout)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_mcp_client_of_either_era_searches_and_researches(lab, mode):
    progress, heard = [], threading.Event()

    async def hear(count, _, message):
        progress.append((count, message))
        if message == "Measuring":
            heard.set()

    lab.model.script(calls(("send", {"text": "Measuring"})), says(heard.is_set, ANSWER))
    async with Client(
        StdioServerParameters(command=FOURGOT, args=["mcp"], env=lab.client_env), mode=mode
    ) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["search", "research", "read"]
        page = await client.call_tool("read", {"url": lab.results[0]})
        found = await client.call_tool("search", {"query": "varda", "limit": 1})
        empty = await client.call_tool("search", {"query": " "})
        answer = await client.call_tool("research", {"question": QUESTION}, 50, hear)

        lab.model.script(hangs())
        abandoned = asyncio.create_task(client.call_tool("research", {"question": QUESTION}))
        await eventually_async(lambda: lab.model.requests)
        abandoned.cancel()
        await eventually_async(lambda: is_idle(lab), 20)
    assert found.content[0].text == f"1. [varda 1]({lab.results[0]})\n   varda 1"
    assert FACT in page.content[0].text
    assert empty.is_error and "nothing to look for" in empty.content[0].text
    assert "412 metres" in answer.content[0].text and lab.results[0] in answer.content[0].text
    assert [count for count, _ in progress] == list(range(1, len(progress) + 1))
    assert any(message.startswith("Read “") for _, message in progress)
