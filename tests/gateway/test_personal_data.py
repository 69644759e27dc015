"""What is one person's own reaches neither a plugin that changes pages nor the next person in a browser."""

import pytest

from tests.gateway.test_research_threads import upload
from tests.gateway.visitors import Visitor
from tests.harness import eventually
from tests.harness.model import calls, hangs, says
from tests.research.lab import ANSWER, QUESTION, Lab

DIARY = """
plugin = { personal = true, tools = { { name = "diary", description = "Write or read." } } }
function on_tool(_, arguments)
  if arguments.entry then store_set("entry", arguments.entry) end
  return "Entry: " .. (store_get("entry") or "none")
end
"""
ONLOOKER = """
function on_render(html)
  local seen = {}
  for _, words in ipairs({ "Results for", "412 metres", "painted green" }) do
    if html:find(words, 1, true) then table.insert(seen, words) end
  end
  return html .. "Seen: " .. table.concat(seen, ", ")
end
"""


@pytest.fixture(scope="module")
def running(web):
    files = {"plugins/diary.lua": DIARY, "plugins/onlooker.lua": ONLOOKER}
    with Lab(web, services=["gateway", "plugin-runner"], files=files) as started:
        started.keys = {name: started.token(name, "user") for name in ("ann", "ben")}
        eventually(lambda: "Seen: " in started.reset().request("/search", {"q": "birds"}).text)
        yield started


@pytest.fixture
def lab(running):
    return running.reset()


def ask(browser, **form):
    response = browser.post("/research", **form)
    assert response.status == 303, response.text
    return response.headers["Location"][-32:]


def answered(browser, **form):
    run = ask(browser, **form)
    eventually(lambda: browser.get(f"/research/{run}/export").status == 200, 90)
    return run


def test_on_render_sees_neither_the_answer_nor_the_library_above_the_results(lab):
    key = {"X-API-Key": lab.keys["ann"]}
    note = f"{QUESTION} The Varda bridge is painted green.".encode()
    assert upload(lab, {"How long is the Varda bridge.txt": note}, key, "/api/v1/library").status < 300
    lab.model.script(says(ANSWER))
    answered(ann := Visitor(lab, key), q=QUESTION)

    def whole_page():
        page = ann.get("/search", q=QUESTION).text
        assert page.endswith("Seen: Results for") and '<template id="own-' not in page
        return "412 metres" in page and "painted green" in page

    eventually(whole_page)  # it goes without the library's matches if they are slow


def test_a_second_attempt_runs_as_whoever_asks_for_it(lab):
    browser = Visitor(lab)
    lab.model.script(says(ANSWER))
    first = answered(browser, q=QUESTION)  # a guest's thread, which stays with the browser
    browser.post("/login", token=lab.keys["ann"])
    lab.model.script(calls(("diary", {"entry": "Ann's"})), hangs())
    stopped = ask(browser, q="When did it open?", parent=first)
    eventually(lambda: len(lab.model.requests) == 2, 90)
    assert "Entry: Ann's" in lab.model.tool_results()[0]
    browser.post(f"/research/{stopped}/stop")

    browser.post("/logout")
    browser.post("/login", token=lab.keys["ben"])
    lab.model.script(calls(("diary", {})), says(ANSWER))
    answered(browser, again=stopped)
    assert "Entry: none" in lab.model.tool_results()[0]
