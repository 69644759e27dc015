"""A text's language, as far as its script and its commonest words tell."""

from collections import Counter
from itertools import islice

import regex

SAMPLE_WORDS = 2000
COMMON_SHARE = 0.08  # of a text's words, at least, are among its language's commonest

# Where two languages have as many of a text's words, the first wins.
COMMON_WORDS = {
    "en": "the of to in a is was and that with for on as at from this are it you what how has by not be do "
    "no per or but an have were will can",
    "de": "der die das den des und ist in was hat es nicht ein eine mit von zu auf für wird sich im wurde",
    "fr": "le la les de des du un en a et est une dans pour que qui sur pas au avec sont ce cette été il",
    "es": "el la los las de del un una en a y es que se por con para no fue más tiene está",
    "pt": "o a os as de do da um uma e que se por com para no na não em são foi é tem",
    "it": "il la le di del un una in a e che è con per non gli della sono nel alla dei ha",
    "nl": "de het een van en in is was op die niet zijn voor dat met wordt ook werd heeft",
    "sv": "och är att en i det den som på för inte ett av har",
    "pl": "się nie jest że w z i na to do przez oraz",
    "cs": "a se v na je že z s pro jako byl",
    "da": "og er at en i det den som på for ikke et af av til med",
    "fi": "ja on ei se että oli joka myös ovat",
    "hu": "a az és hogy nem is egy van volt",
    "ro": "și în de la cu este un o pe care din",
    "tr": "ve bir bu için ile olarak da de",
    "vi": "là và của có được các trong không một",
    "id": "yang dan di dengan untuk ini dari adalah",
}
SCRIPTS = "Latin Han Hangul Cyrillic Arabic Hebrew Greek Devanagari Thai"
WORD = regex.compile(
    r"(?P<Han>[\p{Han}\p{Hiragana}\p{Katakana}])|(?P<Thai>\p{Thai}{1,4})|"
    + "".join(rf"(?P<{script}>\p{{{script}}}[\p{{{script}}}\p{{M}}]*)|" for script in SCRIPTS.split())
    + r"(?P<other>\p{L}+)"
)
KANA = regex.compile(r"\p{Hiragana}")


def language_of(text: str) -> str | None:
    """A code such as "en", or else the script's name. None if its words tell nothing, as in code."""
    words = list(islice(WORD.finditer(text), SAMPLE_WORDS))
    scripts = Counter(word.lastgroup for word in words)
    latin = scripts.pop("Latin", 0)
    if 2 * scripts.total() > latin:  # names and code are in Latin letters in every language
        script = scripts.most_common(1)[0][0]
        return "ja" if script == "Han" and KANA.search(text) else script
    # A capital on its own is an initial, or the English "I".
    used = Counter(word[0] if len(word[0]) == 1 else word[0].lower() for word in words)
    counts = {code: sum(used[word] for word in common.split()) for code, common in COMMON_WORDS.items()}
    language = max(counts, key=counts.__getitem__)
    # One foreign word, however often it comes, may be part of a name.
    is_varied = language == "en" or len(used.keys() & COMMON_WORDS[language].split()) > 1
    return language if is_varied and counts[language] > COMMON_SHARE * latin else None
