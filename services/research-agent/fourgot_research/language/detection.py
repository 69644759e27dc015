"""A text's language, by which language's stop words it uses.

A trained detector (py3langid) holds 87 MB for good, and is wrong about most short questions.
"""

from collections import Counter
from functools import cache

import regex

from fourgot.text.languages import LANGUAGE_CODES
from fourgot.text.terms import stop_words
from fourgot.text.words import UNSPACED_LETTERS, fold

SAMPLE_CHARACTERS = 10_000
MIN_SHARE = 0.08  # of a text's words are stop words of its language, at least

# Where two languages have as many of a text's words, the first wins.
LIKELIEST = ("en", "de", "fr", "es", "pt", "it", "nl", "ru", "zh", "ar")
RARER_SHARE = 0.7  # any other needs clearly more, since short words are common to many
WORD = regex.compile(rf"(?V1)[{UNSPACED_LETTERS}]|[[\p{{L}}\p{{M}}]--[{UNSPACED_LETTERS}]]+")
NOT_LATIN = regex.compile(r"\P{Latin}")


def language_of(text: str) -> str | None:
    """An ISO 639-1 code. None if the words tell nothing, as in code or a bare name."""
    # Capitals alone are an initial or an abbreviation, such as "MIT".
    words = [fold(word) for word in WORD.findall(text[:SAMPLE_CHARACTERS]) if not word.isupper()]
    other_script = [word for word in words if NOT_LATIN.match(word)]
    if 3 * len(other_script) > len(words):  # names and code are in Latin letters in every language
        return max(_languages(), key=lambda language: _familiar_letters(other_script, language))
    used = Counter(words)
    common = {language: used.keys() & stop_words(language) for language in _languages()}
    counts = {language: sum(used[word] for word in found) for language, found in common.items()}
    language = max(counts, key=lambda each: counts[each] * (1 if each in LIKELIEST else RARER_SHARE))
    # One foreign word, however often it comes, may be part of a name.
    if language != "en" and len(common[language] - common["en"]) < 2:
        language = "en"
    return language if counts[language] > MIN_SHARE * len(words) else None


def _familiar_letters(words: list[str], language: str) -> int:
    """A whole stop word counts for more than its letters, which tell only the script."""
    common, alphabet = stop_words(language), _alphabet(language)
    return sum((word in common) + alphabet.issuperset(word) for word in words)


@cache
def _alphabet(language: str) -> frozenset[str]:
    return frozenset("".join(stop_words(language)))


@cache
def _languages() -> list[str]:
    from stopwordsiso import langs

    return [*LIKELIEST, *sorted(langs().intersection(LANGUAGE_CODES).difference(LIKELIEST))]
