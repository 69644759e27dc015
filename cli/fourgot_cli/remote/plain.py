"""Output for pipes and for models. Nothing that a page or an engine wrote can steer a terminal."""

import json
import re
import sys
from urllib.parse import quote

from fourgot.answers import escape
from fourgot_cli.remote.instance import Found, Results

# C0 but for tab and newline, DEL, C1, and the overrides that make text read in another order.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def clean(text: str) -> str:
    return CONTROL.sub("", text)


def one_line(text: str) -> str:
    return " ".join(filter(None, map(clean, text.split())))


def as_json(value: object) -> str:
    """Control characters are kept, as escapes. JSON is UTF-8 or ASCII, whatever the locale."""
    text = json.dumps(value, ensure_ascii=sys.stdout.encoding != "utf-8", indent=2)
    return CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def as_markdown(found: Results) -> str:
    blocks = [_escaped(text) for text in found.summaries]
    blocks += [_item(number, result) for number, result in enumerate(found.results, 1)]
    return "\n\n".join(blocks)


def _item(number: int, result: Found) -> str:
    link = quote(result.url, safe="%/:?#@!$&+,;=~*")
    date = f" ({_escaped(result.published_date[:10])})" if result.published_date else ""
    marker = f"{number}. "
    title = f"{marker}[{_escaped(result.title)}]({link}){date}"
    return f"{title}\n{' ' * len(marker)}{_escaped(result.content)}".rstrip()


def _escaped(text: str) -> str:
    return escape(one_line(text))
