"""Names, the script dialect, results and settings."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp.types import CallToolResult, JSONRPCRequest

from fourgot.config.load import load_config
from fourgot.errors import OperatorError
from fourgot.service.logs import hide
from fourgot_mcp.dialect import Dialect
from fourgot_mcp.failures import MAX_OUTPUT_LENGTH, Output
from fourgot_mcp.results import as_text
from fourgot_research.toolbox.registry import assign_names
from fourgot_research.tools import BUILT_IN

names = st.text("ab_.1é", max_size=3) | st.sampled_from([*BUILT_IN, "a" * 64, "a" * 65, "a" * 66])
json_values = st.recursive(
    st.none() | st.integers() | st.text(max_size=3) | st.just("2.0"),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["jsonrpc", "id", "error", "result", "method"]), inner)
    ),
    max_leaves=6,
)


@given(st.dictionaries(names, st.lists(names, unique=True), max_size=5))
def test_names_are_unique_and_safe(servers):
    assigned = assign_names(servers)
    offered = [name for tools in assigned.values() for name in tools.values()]
    assert len({*offered, *BUILT_IN}) == sum(map(len, servers.values())) + len(BUILT_IN)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in offered)


def test_a_tool_keeps_its_own_name_where_it_can():
    assert assign_names({"wiki": ["page.get", "page_get", "search"], "my notes": ["page_get", "add"]}) == {
        "wiki": {"page_get": "page_get", "page.get": "wiki_page_get", "search": "wiki_search"},
        "my notes": {"page_get": "my_notes_page_get", "add": "add"},
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (b'{"error": "unknown method", "id": 1}', {"protocolVersion": "2024-11-05"}),
        (b'{"error": "unknown method", "id": 2}', {"message": "unknown method"}),
        (b'{"tools": [], "id": 2}\r\n', {"tools": []}),
        (b'{"result": {"tools": []}, "id": 2}', {"tools": []}),
        (b'\xef\xbb\xbf{"jsonrpc": "2.0", "id": 2, "result": {"a": "caf\xe9"}}', {"a": "caf\ufffd"}),
        (b'{"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": "no"}}', {"message": "no"}),
    ],
)
def test_replies_are_read_in_either_dialect(line, expected):
    dialect = Dialect()
    dialect.write(JSONRPCRequest(jsonrpc="2.0", id=1, method="initialize"))
    reply = dialect.read(line).model_dump()
    assert expected.items() <= (reply.get("result") or reply["error"]).items()


@pytest.mark.parametrize(
    "line", [b"", b"ready\n", b"[" * 100_000, b'{"error": "unknown", "id": null}'], ids=len
)
def test_other_lines_are_no_messages(line):
    assert Dialect().read(line) is None


def test_a_standard_servers_log_line_is_not_taken_for_a_reply():
    dialect = Dialect()
    assert dialect.read(b'{"jsonrpc": "2.0", "id": 1, "result": {}}')
    assert dialect.read(b'{"id": 2, "level": "info"}') is None


@given(json_values)
def test_any_json_is_a_whole_message_or_none(value):
    message = Dialect().read(json.dumps(value).encode())
    assert message is None or Dialect().read(Dialect().write(message)) == message


def test_content_that_a_model_cannot_read_is_described():
    content = [
        {"type": "text", "text": "Two rows."},
        {"type": "audio", "data": "AAAAAA==", "mimeType": "audio/wav"},
        {"type": "resource_link", "name": "Plan", "uri": "notes://plan", "description": "For May"},
        {"type": "resource", "resource": {"uri": "notes://a", "text": "Inside."}},
        {"type": "resource", "resource": {"uri": "notes://b", "blob": "AAAA"}},
    ]
    result = CallToolResult.model_validate({"content": content, "structuredContent": {"rows": [1, 2]}})
    assert as_text(result, 1000).split("\n\n") == [
        "Two rows.",
        "[audio, audio/wav, 4 bytes: not shown]",
        "[link to Plan: notes://plan] For May",
        "[notes://a]\nInside.",
        "[file notes://b, binary, 3 bytes: not shown]",
        '{"rows": [1, 2]}',
    ]


def test_a_secret_is_hidden_across_chunks_and_at_the_edge_of_what_is_shown():
    hide("split-secret-value")
    output = Output()
    for chunk in (b"x" * 100_000, b"split-sec", b"ret-value", b"y" * (MAX_OUTPUT_LENGTH - 8)):
        output.write(chunk)
    assert output.text == "[hidden]" + "y" * (MAX_OUTPUT_LENGTH - 8)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("private true", "either `command` or `url`"),
        ('command "a"; url "http://127.0.0.1/mcp"', "either `command` or `url`"),
        ('command "a"; env "KEY" "value"', 'env "NAME=value"'),
        ('command "a"; header "A" "b"', "`header` goes with `url`"),
        ('url "http://127.0.0.1/mcp"; env "A=b"', "go with `command`"),
        ('url "http://127.0.0.1/mcp"; header "Authorization:" "b"', "the name and the value apart"),
    ],
)
def test_a_slip_in_the_settings_is_named(tmp_path, settings, advice):
    (tmp_path / "ai-research.kdl").write_text(f'mcp-server "a" {{ {settings}; }}')
    with pytest.raises(OperatorError, match=advice):
        load_config(tmp_path)
