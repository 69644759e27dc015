"""Comparing text as a reader would."""

import re
import unicodedata

# For a character class: the scripts that put no space between words or, as Korean does, none before a
# particle. Thai and Lao, Myanmar, Khmer, kana, Han and Hangul.
UNSPACED_LETTERS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U000323af"
)
UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]+")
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
