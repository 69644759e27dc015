"""Comparing text as a reader would."""

import re
import unicodedata
from collections.abc import Iterator

# For a character class: the scripts that put no space between words or, as Korean does, none before a
# particle. Thai and Lao, Myanmar, Khmer, kana, Han and Hangul.
UNSPACED_LETTERS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U000323af"
)
UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]+")
SEARCH_WORD = re.compile(rf"([{UNSPACED_LETTERS}]+)|([^\W_{UNSPACED_LETTERS}]+(?:\+\+|#(?!\w))?)")
MAX_WORD_LETTERS = 40
# Accents, Hebrew and Arabic vowel points, and invisible signs such as the soft hyphen.
MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]+"
)

# Too common to show what a query is about.
COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by can do does for from how i in is it me my not of on or the to vs was"
        " what when where which who why with you de del der des die das el en et ist la le les los und",
    )
)


def fold(text: str) -> str:
    """`text` without the differences of case, accent and width."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()))


def search_words(text: str) -> Iterator[str]:
    """`node.js` is two words, and `C++` is not `C`. Scripts without spaces give pairs of characters."""
    for unspaced, word in SEARCH_WORD.findall(fold(text)):
        if word:
            yield word[:MAX_WORD_LETTERS]
        else:
            yield from (unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))


def indexed_words(text: str) -> Iterator[str]:
    """What a full-text index must hold for `search_words`, whose query may be one character."""
    yield from search_words(text)
    yield from "".join(UNSPACED.findall(fold(text)))
