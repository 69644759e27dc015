"""The links in a question."""

import re

LINK = re.compile(r"https?://[^\s<>\"“”«»，。、？！（）]+", re.I)
OPENING_BRACKETS = {")": "(", "]": "["}
MAX_LINKS = 5


def links_in(text: str) -> list[str]:
    return list(dict.fromkeys(map(_without_punctuation, LINK.findall(text))))[:MAX_LINKS]


def without_links(text: str) -> str:
    return " ".join(LINK.sub("", text).split())


def _without_punctuation(link: str) -> str:
    """A closing bracket belongs to the link if the link opened it, as in /wiki/Titan_(moon)."""
    link = link.partition("](")[0]  # Markdown: [https://a](https://a)
    while True:
        last = link[-1]
        is_unopened = last in OPENING_BRACKETS and link.count(last) > link.count(OPENING_BRACKETS[last])
        if not (is_unopened or last in ".,;:!?'’`*"):
            return link
        link = link[:-1]
