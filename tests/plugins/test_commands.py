"""`4got plugin new`, `4got plugin test` and the doctor's check."""

import json
import re

import pytest

from fourgot.config.load import load_config
from fourgot.errors import OperatorError
from fourgot_plugins import doctor
from fourgot_plugins.authoring import create_plugin, try_plugin
from fourgot_plugins.trial import Trial, read_samples
from tests.harness import fourgot
from tests.harness.support import ROOT
from tests.plugins.support import SHIPPED, each_result, result


def test_a_new_plugin_works_and_leaves_streaming_on(tmp_path):
    assert fourgot("plugin", "new", "mine", "--data", tmp_path).returncode == 0
    assert (tmp_path / "plugins/types/4got.lua").exists()
    tried = fourgot("plugin", "test", tmp_path / "plugins/mine.lua", "--data", tmp_path)
    assert tried.returncode == 0
    assert tried.stdout.count("kept") == 5
    assert "on_render" not in tried.stdout


@pytest.mark.parametrize(("name", "problem"), [("mine.lua", "File exists"), ("../up", "letters, digits")])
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


@pytest.mark.parametrize("slip", ["on_results", "onResult", "On_result"])
def test_a_misspelt_hook_is_pointed_out(tmp_path, slip):
    (tmp_path / "mine.lua").write_text(f"function on_search() end function {slip}() end function only() end")
    tried = fourgot("plugin", "test", tmp_path / "mine.lua", "--data", tmp_path)
    assert re.findall(r"(\w+) is not a hook", tried.stdout + tried.stderr) == [slip]


def test_test_shows_the_log_and_the_failure(tmp_path):
    file, results = tmp_path / "mine.lua", tmp_path / "results.json"
    file.write_text(each_result('log(engine, result.snippet, "\\27[2J"); error("oops")'))
    answer = {"results": [{"url": "https://a.example/", "title": "A", "content": "é", "engine": "bing"}]}
    results.write_text(json.dumps(answer), encoding="utf-8-sig")
    tried = fourgot("plugin", "test", file, "--results", results, "--data", tmp_path)
    assert (tried.returncode, tried.stderr) == (1, "mine.lua:2: oops\n")
    assert tried.stdout == "log: bing\\té\\t\\x1b[2J\n"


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
