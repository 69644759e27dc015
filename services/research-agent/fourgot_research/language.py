"""A text's language, as far as its script and its commonest words tell."""

from collections import Counter
from itertools import islice

import regex

SAMPLE_WORDS = 2000
TELLING_WORDS = 15  # a text this long has some of its language's commonest words
COMMON_SHARE = 0.02

# Only words that the other languages here do not use.
COMMON_WORDS = {
    "en": "the and that with from this are it its you what how which have has were by not be at or",
    "de": "der und das ist nicht ein eine einen mit von zu auf für wird sich dem wie im wurde sind auch",
    "fr": "les et est une dans pour qui sur pas au avec sont ce cette aux été",
    "es": "el los las y es fue más pero está cuál cómo",
    "pt": "os um uma não em são foi é ao pelo pela",
    "it": "di che è gli della sono nel alla dei anche più",
    "nl": "het een van niet zijn voor dat wordt ook naar werd",
    "sv": "och är att som på för inte ett av",
    "pl": "się nie jest że w z przez oraz",
    "tr": "ve bir bu için ile olarak",
    "id": "yang dengan untuk ini dari adalah",
}
LANGUAGE_OF_WORD = {word: language for language, words in COMMON_WORDS.items() for word in words.split()}
SCRIPTS = "Latin Han Hangul Cyrillic Arabic Hebrew Greek Devanagari Thai"
WORD = regex.compile(
    r"(?P<Han>[\p{Han}\p{Hiragana}\p{Katakana}])|(?P<Thai>\p{Thai}{1,4})|"
    + "".join(rf"(?P<{script}>\p{{{script}}}[\p{{{script}}}\p{{M}}]*)|" for script in SCRIPTS.split())
    + r"(?P<other>\p{L}+)"
)
KANA = regex.compile(r"\p{Hiragana}")


def language_of(text: str) -> str | None:
    """A code such as "en", or else the script's name. None for a few Latin words that could be anything."""
    words = list(islice(WORD.finditer(text), SAMPLE_WORDS))
    scripts = Counter(word.lastgroup for word in words)
    latin = scripts.pop("Latin", 0)
    if 2 * scripts.total() > latin:  # names and code are in Latin letters in every language
        script = scripts.most_common(1)[0][0]
        return "ja" if script == "Han" and KANA.search(text) else script
    common = Counter(filter(None, (LANGUAGE_OF_WORD.get(word[0].lower()) for word in words)))
    if common.total() > COMMON_SHARE * latin:
        return max(COMMON_WORDS, key=common.__getitem__)
    return "Latin" if latin >= TELLING_WORDS else None
