"""The links in a question."""

import regex

from fourgot.web.urls import host

LINK = regex.compile(
    r"(?i)(?:https?://|(?<![a-z\d_.:/@-])www\.(?=\w[\w-]*\.\w))"
    r"[^\s<>\"“”«»—…，。、？！（）：；「」『』【】《》]+"
)
OPENING_BRACKETS = {")": "(", "]": "["}
# In these scripts no space ends a link, and a link may itself hold their letters.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
CHANGE_OF_SCRIPT = regex.compile(rf"(?<=[A-Za-z\d]){UNSPACED}")
QUESTION_WORDS = regex.compile(
    r"(?<=[A-Za-z\d])[的是里这讲说のはをに의을를은는에]"
    r"|的(?:主要)?[内內]容|[是讲说講說有]了?什[么麼]|について|の内容|を(?:要約|まとめ)"
)


def links_in(text: str) -> list[str]:
    return list(dict.fromkeys(_url(_link(found)) for found in LINK.finditer(text)))


def with_links_apart(text: str) -> str:
    """With a space between each link and any words that were written right after it."""
    return LINK.sub(lambda found: f"{_link(found)} {_words_after(found)}".strip(), text)


def with_sites_for_links(text: str) -> str:
    """For a search: the rest of a link finds nothing, and may hold a secret."""
    return LINK.sub(lambda found: f"{host(_url(_link(found)))} {_words_after(found)}".strip(), text)


def _link(found: regex.Match[str]) -> str:
    link = found[0].partition("](")[0]  # Markdown: [https://a](https://a)
    # An article's name may mix scripts, as in /wiki/C语言. So may a link that a space ends.
    may_mix = "/wiki/" in link or found.string[found.end() :][:1].isspace()
    ends = [QUESTION_WORDS.search(link), None if may_mix else CHANGE_OF_SCRIPT.search(link)]
    link = link[: min((end.start() for end in ends if end), default=None)]
    while True:  # a closing bracket belongs to the link if the link opened it, as in /wiki/Titan_(moon)
        last = link[-1]
        is_unopened = last in OPENING_BRACKETS and link.count(last) > link.count(OPENING_BRACKETS[last])
        if not (is_unopened or last in ".,;:!?'’`*"):
            return link
        link = link[:-1]


def _words_after(found: regex.Match[str]) -> str:
    """Not any ASCII that follows, which may be more of the link after all."""
    words = regex.match(r"[^\x00-\x7f]*", found[0], pos=len(_link(found)))
    return words[0] if words else ""


def _url(link: str) -> str:
    return link if "://" in link else f"https://{link}"
