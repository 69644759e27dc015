"""The links in a question."""

import re

from fourgot.web.urls import host

LINK = re.compile(r"(?:https?://|(?<![\w.:/@-])www\.(?=\w[\w-]*\.\w))[^\s<>\"“”«»，。、？！（）]+", re.I)
OPENING_BRACKETS = {")": "(", "]": "["}


def links_in(text: str) -> list[str]:
    return list(dict.fromkeys(map(_url, LINK.findall(text))))


def with_sites_for_links(text: str) -> str:
    """For a search: the rest of a link finds nothing, and may hold a secret."""
    return LINK.sub(lambda link: host(_url(link[0])), text)


def _url(link: str) -> str:
    """A closing bracket belongs to the link if the link opened it, as in /wiki/Titan_(moon)."""
    link = link.partition("](")[0]  # Markdown: [https://a](https://a)
    while True:
        last = link[-1]
        is_unopened = last in OPENING_BRACKETS and link.count(last) > link.count(OPENING_BRACKETS[last])
        if not (is_unopened or last in ".,;:!?'’`*"):
            return link if "://" in link else f"https://{link}"
        link = link[:-1]
