"""The terms by which texts are compared: their words, less the stop words, stemmed for their language."""

from functools import cache, lru_cache

import regex

from fourgot.text.words import MAX_WORD_LETTERS, UNSPACED_LETTERS, fold

WORD = regex.compile(
    rf"(?V1)([{UNSPACED_LETTERS}]+)|([[\p{{L}}\p{{M}}\xad]--[{UNSPACED_LETTERS}]]+|\d+(?:[.,]\d+)*)"
)
# Particles and endings of Chinese, Japanese and Korean, for which there is no stemmer.
PARTICLES = regex.compile(
    r"[\p{Hiragana}的了是在于於和与與]+|(?<=.)(?:[은는이가을를의와과]|에서?|으?로|[하했합한되됐됩된입였].{0,4}다)$"
)
# The library's English list has 1,300 words, among them "length", "best" and "Microsoft".
ENGLISH_STOP_WORDS = """
    a about after also am an and any are as at be because been before being between both but by can could d
    did do does during each for from had has have he her here him his how however i if in into is it its ll m
    many may me might more most much my no not of on one only or other our over re s she should so some such
    t than that the their them then there these they this those through to under up ve very was we were what
    whats when where which while who whom whose why will with would yes you your
"""


def terms(text: str, language: str | None = "en") -> list[str]:
    """In order. `language` is an ISO 639-1 code. Scripts without spaces give pairs of characters."""
    return [stem(word, language or "en") for word in content_words(text, language)]


def content_words(text: str, language: str | None = "en") -> list[str]:
    """The words that carry meaning, as they are written."""
    found: list[str] = []
    common, is_shouted = stop_words(language or "en"), text.isupper() and " " in text
    for unspaced, word in WORD.findall(text):
        if unspaced:
            found += _pairs(unspaced)
        elif fold(word) not in common or (not is_shouted and _is_abbreviation(word, is_first=not found)):
            found.append(word[:MAX_WORD_LETTERS])
    return found


def letters(text: str) -> str:
    """The words alone, run together: what a quotation must share with its source."""
    return "".join(unspaced or word for unspaced, word in WORD.findall(fold(text)))


@lru_cache(maxsize=50_000)
def stem(word: str, language: str) -> str:
    from Stemmer import Stemmer

    if word[0].isdigit():
        return fold(word).replace(",", "")
    try:
        stemmer = Stemmer(language, 0)  # a new one, since threads cannot share one
    except KeyError:
        return fold(word) or word
    # Accents go first, as people often leave them out.
    return str(stemmer.stemWord(fold(word))) or word


@cache
def stop_words(language: str) -> frozenset[str]:
    if language == "en":
        return frozenset(ENGLISH_STOP_WORDS.split())
    from stopwordsiso import stopwords

    return frozenset(fold(word) for word in stopwords(language) if word.isalpha())


def _is_abbreviation(word: str, *, is_first: bool) -> bool:
    """Such as "WHO", or the "A" of "vitamin A"."""
    return word.isupper() and (len(word) > 1 or not (is_first or word == "I"))


def _pairs(run: str) -> list[str]:
    parts = [part for part in PARTICLES.split(run) if part] or [run] * (len(run) > 3)
    return [part[at : at + 2] for part in parts for at in range(max(1, len(part) - 1))]
