"""The links in a question."""

import re

from fourgot.urls import host

LINK = re.compile(r"https?://[^\s<>\"“”«»，。、？！（）]+", re.I)
OPENING_BRACKETS = {")": "(", "]": "["}
MAX_LINKS = 5


def links_in(text: str) -> list[str]:
    return list(dict.fromkeys(map(_without_punctuation, LINK.findall(text))))[:MAX_LINKS]


def with_sites_for_links(text: str) -> str:
    """For a search: the rest of a link finds nothing, and may hold a secret."""
    return LINK.sub(lambda link: host(_without_punctuation(link[0])), text)


def _without_punctuation(link: str) -> str:
    """A closing bracket belongs to the link if the link opened it, as in /wiki/Titan_(moon)."""
    link = link.partition("](")[0]  # Markdown: [https://a](https://a)
    while True:
        last = link[-1]
        is_unopened = last in OPENING_BRACKETS and link.count(last) > link.count(OPENING_BRACKETS[last])
        if not (is_unopened or last in ".,;:!?'’`*"):
            return link
        link = link[:-1]
