"""The agent's `lua` tool, and through it the sandbox that plugins share."""

import asyncio
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.messages.plugins import LuaOutput
from tests.plugins.support import SHIPPED, each_result, result

NAMES = """_G _VERSION assert error getmetatable html_escape http_get ipairs json_decode json_encode math
next pairs pcall print rawequal rawget rawlen rawset select setmetatable string table tonumber tostring type
unpack url_encode url_parse utf8 xpcall"""
ONLY_FOR_PLUGINS = "config_get html_select http_request log now store_get store_set"
LIST_NAMES = """
    local names = {}
    for name in pairs(_G) do names[#names + 1] = name end
    table.sort(names)
    print(table.concat(names, " "))
"""

EXPRESSIONS = {
    "_VERSION, unpack({1, 2})": "Lua 5.4\t1\t2",
    'string.dump, ("").dump, getmetatable("")': "nil\tnil\tfalse",
    "(pcall(setmetatable, {}, {__gc = print}))": "false",
    'json_decode(\'{"a": null, "b": [1, 2.5, "é"]}\')': '{"b":[1,2.5,"é"]}',
    'json_decode("[1, null, 3]")': "[1,null,3]",
    'json_decode("null")': "nil",
    'json_decode("false")': "false",
    'json_decode("123456789012345678901234567890")': "1.2345678901235e+29",
    'json_decode("<html>")': "nil\tnot valid JSON",
    'json_decode(("["):rep(100000))': "nil\tnot valid JSON",
    "json_decode([[\"\\ud800\"]])": "nil\tnot valid JSON",
    "json_decode('\"\\xff\"')": "\ufffd",
    'json_decode((" "):rep(6e6))': "nil\tthe JSON is larger than 5 MB",
    "json_decode(nil)": "nil\tjson_decode needs a string, not nil",
    "json_encode({[1000] = 0.1 + 0.2})": '{"1000":0.30000000000000004}',
    "json_encode({nan = 0/0, empty = {}})": '{"empty":[],"nan":null}',
    "json_encode({print})": "nil\ta function cannot be written as JSON",
    "json_encode((function() local t = {} t[1] = t return t end)())": (
        "nil\ta table holds itself or is nested over 100 deep"
    ),
    "http_get(nil)": "nil\thttp_get needs a string, not nil",
    'http_get("example.com")': "nil\tonly http and https URLs can be fetched",
    'url_parse("HTTPS://me:pw@WWW.Example.com.:8443/a/b?q=caf%C3%A9+x&q=2&flag#top")': (
        '{"fragment":"top","host":"www.example.com","params":{"flag":"","q":"café x"},"path":"/a/b",'
        '"port":8443,"query":"q=caf%C3%A9+x&q=2&flag","scheme":"https"}'
    ),
    'url_parse("http://[::1]:80").host, url_parse("http://a.example?x").path': "[::1]\t/",
    'url_parse([[https://real.example\\@other.example/]]).host': "real.example",
    'url_parse("https://shown.example@real.example/").host': "real.example",
    'url_parse("/relative")': "nil\tnot an absolute URL",
    'url_parse("https:///path")': "nil\tnot a valid host",
    'url_encode("a b&c/é~"), url_encode(7)': "a%20b%26c%2F%C3%A9~\t7",
    "html_escape([[<a b=\"c\" d='e'>&]])": "&lt;a b=&quot;c&quot; d=&#39;e&#39;&gt;&amp;",
}  # fmt: skip


async def test_only_the_listed_names_exist(runners):
    assert (await runners.lua(LIST_NAMES)).printed.split() == NAMES.split()
    await runners.install(a=LIST_NAMES)
    (line,) = [line["message"] for line in runners.logged() if line["level"] == "info" and "plugin" in line]
    assert set(line.split()) - set(NAMES.split()) == set(ONLY_FOR_PLUGINS.split())


async def test_nothing_reachable_is_a_python_object(runners):
    output = await runners.lua("""
        local kinds = {}
        local function visit(...)
            for _, value in pairs({...}) do kinds[type(value)] = true end
        end
        for _, library in ipairs({_G, string, table, math, utf8}) do
            for _, value in pairs(library) do visit(value) end
        end
        for _, call in ipairs({json_decode, json_encode, url_parse, url_encode, html_escape, http_get}) do
            for _, argument in ipairs({"\\xff", "{", "1e999", '{"a": "b"}', {}, 1}) do
                visit(pcall(call, argument))
            end
        end
        return kinds.userdata, kinds.thread, kinds.string
    """)
    assert output == LuaOutput("nil\tnil\ttrue")


async def test_the_library(runners):
    output = await runners.lua("\n".join(f"print({expression})" for expression in EXPRESSIONS))
    assert output.error == ""
    assert dict(zip(EXPRESSIONS, output.printed.split("\n"), strict=True)) == EXPRESSIONS


TEXT = st.text(max_size=20)
SCALARS = (
    st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False) | TEXT
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner, min_size=1), max_leaves=8
)


def examples(strategy):
    """Drawn ahead, so that one script can try them all."""
    drawn = []

    @given(strategy)
    def draw(value):
        drawn.append(value)

    draw()
    return drawn


def literal(text):
    return '"' + "".join(f"\\{byte:03}" for byte in text.encode()) + '"'


async def test_json_comes_back_as_it_went_in(runners):
    values = await asyncio.to_thread(examples, VALUES)
    output = await runners.lua(f"json_encode(json_decode({literal(json.dumps(values, ensure_ascii=False))}))")
    assert json.loads(output.printed) == values


async def test_what_url_encode_writes_url_parse_reads(runners):
    texts = await asyncio.to_thread(examples, TEXT)
    output = await runners.lua(f"""
        local both = {{}}
        for i, text in ipairs(json_decode({literal(json.dumps(texts))})) do
            both[i] = {{url_encode(text), url_parse("https://example.com/?q=" .. url_encode(text)).params.q}}
        end
        return both
    """)
    assert json.loads(output.printed) == [[quote(text, safe=""), text] for text in texts]


async def test_the_specs_example(runners, site):
    url = site.serve(
        "/data.json", {"results": [{"title": "One", "score": 9}, {"title": "Two", "score": 0.5}]}
    )
    output = await runners.lua(f"""
        local parsed = json_decode(http_get("{url}"))
        for _, item in ipairs(parsed.results) do print(item.title .. ": " .. item.score) end
    """)
    assert output == LuaOutput("One: 9\nTwo: 0.5")


async def test_each_script_starts_afresh(runners):
    await runners.lua("left_over = 1; string.rep = nil")
    assert await runners.lua("left_over, string.rep('a', 2)") == LuaOutput("nil\taa")


HOARD_WITHOUT_ALLOCATING = """
    local text, kept = json_encode(("x"):rep(4e6)), {("x"):rep(30):byte(1, 30)}
    for i = 1, 30 do kept[i] = json_decode(text) end
"""


@pytest.mark.parametrize(
    ("code", "printed", "error"),
    [
        ('print("before")\nos.time()', "before", "script:2: attempt to index a nil value (global 'os')"),
        ("print(“hi”)", "", "replace the curly quotes"),
        ('print("hi”)\n', "", "replace the curly quotes"),
        ('local t = {} while true do t[#t + 1] = ("x"):rep(1e6) end', "", "script:1: not enough memory"),
        (HOARD_WITHOUT_ALLOCATING, "", "not enough memory"),
        ("x" * 100_001, "", "longer than 100000 characters"),
    ],
    ids=["error", "quotes", "closing quote", "memory", "memory from JSON", "size"],
)
async def test_a_failure_is_explained_and_keeps_what_was_printed(runners, code, printed, error):
    output = await runners.lua(code)
    assert output.printed == printed
    assert error in output.error


async def test_output_is_capped(runners):
    output = await runners.lua('for _ = 1, 1e5 do print(("x"):rep(999)) end')
    assert output.printed.endswith("\n[the rest of the output was cut]")
    assert len(output.printed) < 66_000


async def test_a_script_ends_with_its_time_whatever_it_is_doing(runners, site):
    slow = site.serve("/never", "", delay=60)
    stuck = ["while true do pcall(error) end", '(""):rep(2^60)', f'http_get("{slow}") while true do end']
    for output in await asyncio.gather(*(runners.lua(code, seconds=0.5) for code in stuck)):
        assert "timed out after 0.5 s" in output.error


async def test_a_running_script_does_not_hold_up_hooks(runners, site):
    started, stop = site.serve("/started", "yes"), site.url + "/stop"
    await runners.install(a=each_result('result.title = "seen"'))
    busy = f'http_get("{started}") repeat for _ = 1, 2e7 do end until http_get("{stop}")'
    script = asyncio.create_task(runners.lua(busy))
    while not site.seen("/started"):
        await asyncio.sleep(0.01)
    assert await runners.on_result() == [result(title="seen")]
    assert not script.done()
    site.serve("/stop", "now")
    assert await script == LuaOutput("")


async def test_after_private_data_only_known_urls_can_be_fetched(runners, site):
    known = site.serve("/known", "page")
    code = f'print((http_get("{known}#part"))) print((http_get("{known}?leak=1")))'
    assert await runners.lua(code, only_urls=[known]) == LuaOutput("page\nnil")
    assert await runners.lua(code, only_urls=[]) == LuaOutput("nil\nnil")
    assert [request.query for request in site.seen("/known")] == [{}]


def test_the_editor_stubs_cover_every_name_that_lua_lacks():
    stubs = (SHIPPED / "types/4got.lua").read_text()
    ours = [name for name in NAMES.split() if "_" in name.strip("_")]
    for name in [*ours, "log", "config_get", "on_search", "on_result", "on_render"]:
        assert f"function {name}(" in stubs
    for field in result().__struct_fields__:
        assert f"---@field {field}" in stubs
