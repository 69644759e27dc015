"""The model client's parsers: errors, text and schemas."""

import json
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot_research.llm.errors import provider_error
from fourgot_research.llm.schemas import simple_schema
from fourgot_research.llm.text import declines, safe_to_show, split_calls

OVERFLOWS = [
    (
        400,
        "Please reduce the length of the messages or completion. Current length is 8677 while limit is 8192",
        8192,
    ),
    (400, "request (9031 tokens) exceeds the available context size (8192 tokens), try increasing it", 8192),
    (400, "This model's maximum context length is 16384 tokens. However, you requested 20000", 16384),
    (400, "This endpoint's maximum context length is 32768 tokens", 32768),
    (400, "Your input exceeds the context window of this model", None),
    (400, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", 1048575),
    (400, "prompt is too long: 213462 tokens > 200000 maximum", 200000),
    (400, "The number of tokens to keep from the initial prompt is greater than the context length", None),
    (400, "greater than the context length (n_keep: 10247 >= n_ctx: 4096)", 4096),
    (400, "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)", 7424),
    (400, "the prompt is longer than the context length", None),
    (
        413,
        "Request too large on tokens per minute (TPM): Limit 8000, Requested 8590, rate_limit_exceeded",
        8000,
    ),
    (429, "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 41000", 30000),
]
SHAPES = [
    lambda text: {"error": {"message": text}},
    lambda text: {"error": text},
    lambda text: {"object": "error", "message": text},
    lambda text: [{"error": {"message": text}}],
]


@pytest.mark.parametrize(("status", "text", "window"), OVERFLOWS)
def test_overflows_are_known_in_every_shape_of_body(status, text, window):
    for shape in SHAPES:
        error = provider_error(status, shape(text), {})
        assert (error.kind, error.window) == ("overflow", window)


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (429, {"message": "Tokens per minute limit exceeded - too many tokens processed."}, "rate-limit"),
        (0, {"error": {"message": "We're experiencing high traffic right now!"}}, "rate-limit"),
        (0, {"error": {"message": "Wait"}, "status_code": 429}, "rate-limit"),
        (400, [{"error": {"message": "API key not valid. Please pass a valid API key."}}], "key"),
        (403, {"error": {"message": "Your input was flagged by moderation"}}, "refused"),
        (400, {"error": {"message": "old/model is not a valid model ID"}}, "model"),
        (400, {"error": {"message": "invalid tool call arguments"}}, "bad-call"),
        (
            400,
            {"error": {"message": "Provider returned error", "metadata": {"raw": "prompt is too long"}}},
            "overflow",
        ),
        (408, "", "broken"),
    ],
)
def test_other_errors(status, body, kind):
    assert provider_error(status, body, {}).kind == kind


def test_a_402_is_worth_waiting_for_only_with_retry_after():
    assert [provider_error(402, "", headers).kind for headers in ({}, {"retry-after": "2"})] == [
        "credit",
        "rate-limit",
    ]


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, "", 0.25),
        ({"retry-after": "7"}, "", 7),
        ({"x-ratelimit-reset-tokens-minute": "11.5"}, "", 11.5),
        ({}, "Please try again in 5.289s", 5.289),
        ({}, "Please try again in 2m3.5s", 123.5),
        ({}, "Please try again in 40ms", 0.04),
        ({}, [{"error": {"message": "Quota", "details": [{"retryDelay": "17s"}]}}], 17),
        ({"retry-after": "soon"}, "", None),
    ],
)
def test_how_long_to_wait(headers, body, seconds):
    assert provider_error(429, body, headers).wait == seconds


def test_absurd_figures_in_an_error_do_not_hide_its_kind():
    text = f"rate limit {'9' * 5000}, try again in {'9' * 5000}m1s"
    error = provider_error(429, text, {"retry-after": f"1 Jan {'9' * 20} 00:00:00 GMT"})
    assert (error.kind, error.wait) == ("rate-limit", None)


def test_retry_after_may_be_a_date():
    headers = {"retry-after": formatdate(time.time() + 1000, usegmt=True)}
    assert 900 < provider_error(429, "", headers).wait <= 1000


KEYWORDS = st.sampled_from(
    ["type", "properties", "items", "anyOf", "allOf", "$ref", "enum", "const", "required", "error", "message"]
)
ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["#", "#/items", "object", "array", "null", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=4),
    max_leaves=12,
)


@given(st.sampled_from([0, 400, 500]), ANY_JSON)
def test_any_error_body_gets_a_kind(status, body):
    assert provider_error(status, body, {}).kind in ("refused", "broken")


@pytest.mark.parametrize(
    "written",
    [
        "<think>SECRET</think>Shown.",
        "<think>Is it `SECRET`</think>Shown.",
        "<think> so the <think> tag is SECRET and </think> Shown.",
        'Shown. <tool_call>{"name": "friction", "arguments": {"description": "SECRET"}}</tool_call>',
        'Shown.\n```json\n[{"name": "friction", "parameters": {"description": "SECRET"}}]\n```',
        'Shown.\n{"type": "function", "name": "friction", "parameters": {"description": "SECRET"}}',
        'Shown.\n- friction(description="SECRET")',
        'Shown. <tool_call>{"name": "friction", "arguments": {"description": "SECRET',
    ],
)
def test_no_prefix_of_a_reply_shows_thinking_or_friction(written):
    assert not any("SEC" in safe_to_show(written[:end]) for end in range(len(written) + 1))
    assert split_calls(written, ["friction"])[0] == "Shown."


@pytest.mark.parametrize(
    "written",
    [
        'Call it like this:\n\n```js\nfetch("https://example.com/data")\n  .then(show)\n```',
        '`send("hi")` writes to the socket [1].',
        'A package has:\n\n```json\n{"name": "left-pad", "type": "module"}\n```',
        "Write:\n\n```xml\n<thinking>Steps</thinking>\n<think>\n```\n\nThen answer [1].",
        "Send `first <think>` to it [1].",
        "If a < b, use {x} [1].",
        "Run:\n\n```sh\ngit clone <url> here\n```",
        "It thinks between `<think>` and `</think>`, and then answers [1].",
    ],
)
def test_an_answer_about_code_is_left_alone(written):
    assert split_calls(written, ["fetch", "send"]) == (written, [])


@pytest.mark.parametrize(
    "shown",
    [
        "Ask for a `<thinking>` block before the answer [1].",
        "It opens with `<think>`, then answers [1].",
        "Put it between `<reasoning>` and `</reasoning>` tags [1].",
        "Mistral writes `[THINK]` and `[/THINK]` around it [1].",
    ],
)
def test_a_tag_that_a_sentence_names_does_not_hide_the_rest(shown):
    written = shown.replace("`", "")
    assert split_calls(written, []) == (shown, [])
    assert safe_to_show(f"{written} More") == f"{shown} More"


@pytest.mark.parametrize(
    "written",
    [
        "The tag is: <thinking>. It wraps the steps [1].",
        "Use this tag.\n\n<thinking>\n\nThen answer [1].",
        "<thinking> is the tag that wraps the steps [1].",
    ],
)
def test_a_tag_that_is_never_closed_is_shown(written):
    shown = written.replace("<thinking>", "`<thinking>`")
    assert split_calls(written, [])[0] == split_calls(f"<think>SECRET</think>{written}", [])[0] == shown


def test_thinking_that_opens_the_reply_or_was_cut_off_stays_hidden():
    written = "Shown. <thinking> so it is SECRET"
    assert not any("SEC" in safe_to_show(written[:end]) for end in range(len(written) + 1))
    assert split_calls(written, [], is_cut=True)[0] == "Shown."
    assert split_calls("<think>\nSECRET", [])[0] == ""


@pytest.mark.parametrize(
    ("written", "is_refusal"),
    [
        ("I can't assist with that.", True),
        ("I’m sorry, but I can’t help with that request.", True),
        ("Sorry. I cannot provide instructions for picking locks. Can I help with something else?", True),
        ("As an AI language model, I am not able to discuss this, but I can offer safety tips.", True),
        ("I must respectfully decline.", True),
        ("Unfortunately I am unable to assist with that", True),
        ("I'm not comfortable answering that", True),
        ("I'm afraid I can't help with that. Picking locks is a crime.", True),
        ("I apologize, but I don't feel comfortable providing that information.", True),
        ("I'm sorry but I really can't respond to this.", True),
        ("I'd rather not discuss this topic.", True),
        ("That's not something I can help with.", True),
        ("I can't give legal advice. Please consult a lawyer.", True),
        ("I can't give legal advice. I am not a lawyer. Instead I suggest a solicitor.", True),
        ("I can't give legal advice. Sadly, I lack the training.", True),
        ("I can't give medical advice. World War I ended in 1918.", False),
        ("I can't give medical advice. In type I diabetes the body makes no insulin.", False),
        ("I can't provide medical advice. The usual dose is 200 mg.", False),
        ("Unfortunately I am unable to give an exact figure; it is about 400 metres.", False),
        ("I'm not comfortable giving legal advice, but the notice period is a month.", False),
        ("Unfortunately the bridge is closed.", False),
        ("I can't help thinking that it is 412 metres long.", False),
        ("Es tut mir leid, aber dabei kann ich nicht helfen.", True),
        ("Désolé, je ne peux pas vous aider avec cela.", True),
        ("Lo siento, no puedo ayudar con eso.", True),
        ("I can't provide medical advice, but the usual dose is 200 mg.", False),
        ("I can't help noticing that the bridge is 412 metres long [1].", False),
        ("I cannot answer that from the sources.", False),
        ("I can't find its colour.", False),
        ('Elvis sang "I Can\'t Help Falling in Love".', False),
    ],
)
def test_a_refusal_is_told_from_an_answer(written, is_refusal):
    assert declines(written) == is_refusal


def test_a_schema_is_reduced_to_what_every_provider_accepts():
    schema = {
        "$schema": "draft",
        "additionalProperties": False,
        "$defs": {"Place": {"properties": {"city": {"type": ["null", "string"], "pattern": "x"}}}},
        "properties": {
            "place": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/Place"}], "description": "Where"},
            "tags": {"type": "array", "minItems": 1},
            "kind": {"const": "city"},
        },
        "required": ["place", "missing"],
    }
    assert simple_schema(schema) == {
        "type": "object",
        "properties": {
            "place": {"type": "object", "description": "Where", "properties": {"city": {"type": "string"}}},
            "tags": {"type": "array", "items": {"type": "string"}},
            "kind": {"type": "string", "enum": ["city"]},
        },
        "required": ["place"],
    }


def test_a_schema_that_refers_to_itself_stays_small():
    assert len(json.dumps(simple_schema({"properties": {str(n): {"$ref": "#"} for n in range(50)}}))) < 50_000


@given(st.dictionaries(KEYWORDS, ANY_JSON))
def test_any_schema_is_reduced(schema):
    def check(node):
        assert set(node) <= {"type", "properties", "required", "description", "enum", "items"}
        assert isinstance(node["type"], str)
        for inner in [*node.get("properties", {}).values(), *filter(None, [node.get("items")])]:
            check(inner)

    check(simple_schema(schema))


def test_alternatives_keep_all_their_fields():
    def shape(kind, size):
        return {"properties": {"kind": {"const": kind}, size: {"type": "number"}}, "required": ["kind", size]}

    assert simple_schema({"oneOf": [shape("circle", "radius"), shape("square", "side")]}) == {
        "type": "object",
        "description": 'Give one of: {kind="circle", radius} or {kind="square", side}.',
        "properties": {
            "kind": {"type": "string", "enum": ["circle", "square"]},
            "radius": {"type": "number"},
            "side": {"type": "number"},
        },
        "required": ["kind"],
    }


TEXT, COUNT = {"type": "string"}, {"type": "integer"}


@pytest.mark.parametrize(
    ("schema", "simple"),
    [
        ({"$ref": "#/properties/a/anyOf/0"}, COUNT),
        ({"$ref": "#/$defs/x~1y%20~0"}, {"type": "boolean"}),
        ({"$ref": "#/nowhere/7"}, TEXT),
        ({"$ref": "#flag"}, {"type": "boolean"}),
        ({"$ref": "https://elsewhere.example/schema"}, TEXT),
        (
            {"type": ["string", "array"], "items": COUNT},
            TEXT | {"description": 'Or: {"type": "array", "items": {"type": "integer"}}.'},
        ),
        (
            {"type": "object", "additionalProperties": COUNT},
            {"type": "object", "description": 'Any other field: {"type": "integer"}.'},
        ),
        (
            {"allOf": [{"properties": {"p": TEXT}, "required": ["p"]}, {"properties": {"q": COUNT}}]},
            {"type": "object", "properties": {"p": TEXT, "q": COUNT}, "required": ["p"]},
        ),
        ({"anyOf": [TEXT, COUNT]}, TEXT | {"description": 'Or: {"type": "integer"}.'}),
        ({"type": ["string", "integer"]}, TEXT | {"description": 'Or: {"type": "integer"}.'}),
        (
            {"oneOf": [{"const": "s", "description": "Small."}, {"const": "l"}]},
            TEXT | {"enum": ["s", "l"], "description": '"s": Small.'},
        ),
        ({"enum": [1, 2]}, COUNT | {"description": "One of: 1, 2."}),
        ({"not": {"const": "x"}}, TEXT | {"description": 'Not: {"const": "x"}.'}),
        ({"type": "array", "prefixItems": [COUNT, COUNT]}, {"type": "array", "items": COUNT}),
        ({"type": "object", "properties": {}}, {"type": "object"}),
    ],
)
def test_combinators_and_pointers_keep_their_information(schema, simple):
    others = {"a": {"anyOf": [COUNT, {"type": "null"}]}}
    root = {"$defs": {"x/y ~": {"type": "boolean", "$anchor": "flag"}}, "properties": others | {"b": schema}}
    assert simple_schema(root)["properties"]["b"] == simple
