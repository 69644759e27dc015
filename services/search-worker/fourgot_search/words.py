"""Comparing text as a reader would."""

import re
import unicodedata

# Scripts that put no space between words, or that attach particles to them: Thai, kana, Han and Hangul.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """`text` without letter case or accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))
