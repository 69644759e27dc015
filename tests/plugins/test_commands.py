"""`4got plugin new`, `4got plugin test` and the doctor's check."""

import json
import re
import subprocess
import sys

import pytest

from fourgot.config.load import load_config
from fourgot.errors import OperatorError
from fourgot.messages.plugins import HOOKS
from fourgot_plugins import doctor
from fourgot_plugins.authoring.creating import create_plugin
from fourgot_plugins.authoring.trial import Sample, Trial, read_samples, read_tool_call, try_plugin
from fourgot_plugins.sandbox.process import RUNTIMES
from tests.harness import fourgot
from tests.harness.support import ROOT
from tests.plugins.support import SHIPPED, each_result, result
from tests.plugins.wasm import build_wasm


def test_a_new_plugin_works_and_leaves_streaming_on(tmp_path):
    assert fourgot("plugin", "new", "mine", "--data", tmp_path).returncode == 0
    assert (tmp_path / "plugins/types/4got.lua").exists()
    tried = fourgot("plugin", "test", tmp_path / "plugins/mine.lua", "--data", tmp_path)
    assert tried.returncode == 0
    assert tried.stdout.count("kept") == 5
    assert "on_render" not in tried.stdout


@pytest.mark.parametrize(("name", "language"), [("mine", "TypeScript"), ("mine.js", ""), ("mine", "lua")])
async def test_a_template_works_with_every_hook_that_it_offers(tmp_path, name, language):
    file = create_plugin(tmp_path, name, language)
    offered = r"^( *)(?:--|//) (?=(?:export |function |engine|tools|end$|}$|    ))"
    source = re.sub(offered, r"\1", file.read_text(), flags=re.MULTILINE)
    file.write_text(source)
    (tmp_path / "4got.kdl").write_text('plugin "mine" { http-get false; }')
    trial = Trial("hello", tool_calls=(read_tool_call('greet{"to": "me"}'),))
    report, _ = await try_plugin(file, load_config(tmp_path), trial)
    assert sorted(line for line in report if line.startswith("on_")) == sorted(HOOKS)
    assert {"  + Hello to you", "  + Hello"} <= set(report)


async def test_the_wasm_example_builds_and_runs(tmp_path):
    file = build_wasm(tmp_path, "mine")
    paper = result("https://example.com/a.PDF?b", 'É "quoted" \\', authors=("Lovelace",), width=3)
    trial = Trial(samples=(Sample("bing", paper), Sample("bing", result())))
    report, problem = await try_plugin(file, load_config(tmp_path), trial)
    assert (report[1:-1], problem) == (
        [
            f"  changed  {paper.url}",
            f"    - title: {paper.title}",
            f"    + title: [PDF] {paper.title}",
            "  kept     https://example.com/",
        ],
        "",
    )


def test_without_extism_a_wasm_file_gives_the_command_that_installs_it():
    without = "import runpy, sys; sys.modules['extism'] = None; runpy.run_path(sys.argv[1])"
    ran = subprocess.run([sys.executable, "-c", without, RUNTIMES / "wasm/host.py"], capture_output=True)
    assert 'pip install "fourgot[wasm]"' in json.loads(ran.stdout)["error"]


@pytest.mark.parametrize(("name", "problem"), [("mine.ts", "File exists"), ("../up", "letters, digits")])
def test_new_overwrites_nothing(tmp_path, name, problem):
    create_plugin(tmp_path, "mine").write_text("-- my work")
    with pytest.raises(OperatorError, match=problem):
        create_plugin(tmp_path, name)
    assert (tmp_path / "plugins/mine.lua").read_text() == "-- my work"


def test_the_guide_shows_what_test_prints(tmp_path):
    shown = re.search(
        r"\$ 4got plugin test .*\n((?:.*\n)*?)\d+ calls", (ROOT / "docs/plugins.md").read_text()
    )
    tried = fourgot("plugin", "test", SHIPPED / "strip_tracking.lua", "--data", tmp_path)
    assert tried.stdout.startswith(shown[1])


def test_a_misspelt_hook_is_pointed_out(tmp_path):
    slips = dict.fromkeys(["on_results", "onResult", "On_result", "onresult", "on_reslut"], "on_result")
    slips |= {"on_anwser": "on_answer", "on_tools": "on_tool"}
    names = [*slips, "on_search", "only", "result", "render"]
    (tmp_path / "mine.lua").write_text(" ".join(f"function {name}() end" for name in names))
    tried = fourgot("plugin", "test", tmp_path / "mine.lua", "--data", tmp_path)
    assert dict(re.findall(r'warning: (\w+) is not a hook; did you mean "(\w+)"', tried.stdout)) == slips


def test_test_shows_the_log_and_the_failure(tmp_path):
    file, results = tmp_path / "mine.lua", tmp_path / "results.json"
    file.write_text(each_result('log(engine, result.snippet, "\\27[2J"); error("oops")'))
    answer = {"results": [{"url": "https://a.example/", "title": "A", "content": "é", "engine": "bing"}]}
    results.write_text(json.dumps(answer), encoding="utf-8-sig")
    tried = fourgot("plugin", "test", file, "--results", results, "--data", tmp_path)
    assert (tried.returncode, tried.stderr) == (1, "mine.lua:2: oops\n")
    assert tried.stdout == "log: bing\\té\\t\\x1b[2J\n"


def test_test_shows_a_refused_fetch_and_a_result_that_is_left_out(tmp_path):
    (tmp_path / "mine.lua").write_text("""function on_engine()
        http_get("nowhere")
        return { { url = "https://a.example/", title = "A" }, { url = "https://b.example/", title = 2 } }
    end""")
    tried = fourgot("plugin", "test", tmp_path / "mine.lua", "--data", tmp_path)
    assert tried.stdout.splitlines()[:4] == [
        "http_get failed: only http and https URLs can be fetched",
        "on_engine",
        "  warning: a result was left out: Expected `str`, got `int` at `title`",
        "  + A",
    ]


async def test_changes_to_the_query_and_the_page_are_shown(tmp_path):
    file = tmp_path / "off.lua"
    file.write_text("""
        plugin = {enabled = false}
        function on_search(query, category) return query .. " " .. category end
        function on_render(html) return (html:gsub("<main>", "<main>Hi")) end
    """)
    report, problem = await try_plugin(file, load_config(tmp_path), Trial("cats", "images"))
    assert problem == ""
    assert report[:-1] == [
        "on_search",
        "  - cats",
        "  + cats images",
        "on_render",
        "  - <main>",
        "  + <main>Hi",
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "is not a JSON list"),
        ('{"hits": []}', "is not a JSON list"),
        ('[{"url": "https://a.example/"}]', "result 1: Object missing required field `title`"),
        ('[{"url": "a.example", "title": "A"}]', "result 1: a result needs a link"),
    ],
)
def test_bad_results_are_explained(tmp_path, text, problem):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(OperatorError, match=problem):
        read_samples(tmp_path / "results.json")


def test_a_plain_list_of_results_is_read(tmp_path):
    (tmp_path / "results.json").write_text('[{"url": "https://example.com/", "title": "Title", "width": 3}]')
    assert [sample.result for sample in read_samples(tmp_path / "results.json")] == [result(width=3)]


async def test_the_doctor_tries_each_plugin(tmp_path):
    (tmp_path / "4got.kdl").write_text('plugin "fine.lua" { enabled true; }')
    for name, source in {
        "fine": each_result(""),
        "idle": "local function on_result() end",
        "throws": each_result("result.nothing.here = 1"),
    }.items():
        create_plugin(tmp_path, name).write_text(source)
    diagnostics = [diagnostic async for diagnostic in doctor.check(load_config(tmp_path), tmp_path)]
    assert [(diagnostic.level, diagnostic.subject) for diagnostic in diagnostics] == [
        ("warning", "plugins"),
        ("ok", "plugin fine"),
        ("warning", "plugin idle"),
        ("failure", "plugin throws"),
    ]
    assert diagnostics[-1].detail.startswith("throws.lua:2: attempt to index")
