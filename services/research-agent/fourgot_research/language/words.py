"""The terms by which texts are compared. Nothing here needs to know a text's language."""

from functools import lru_cache

import regex

from fourgot.text.words import UNSPACED_LETTERS, fold

STEM_LETTERS = 6
MAX_WORD_LETTERS = 24

WORD = regex.compile(
    rf"(?V1)([{UNSPACED_LETTERS}]+)|([[\p{{L}}\p{{M}}]--[{UNSPACED_LETTERS}]]+|\d+(?:[.,]\d+)*)"
)
NAME = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{L}+")  # has a capital in mid-sentence
ENDING = regex.compile(
    r"(?<=^.{3,})(?:(?<=([bdgmnpt]))\1(?:ing|ed)|ings?|i?e[dn]|[aeiouy]*(?<!s)s?|[аеиоуыьэюя]+(?:[вмх]|ми|го)?)$"
)
ARABIC_AFFIX = regex.compile(r"^(?:[وبكف]?ال|لل|[وبل])(?=...)|(?<=...)(?:ات|ون|ين|ان|ها|هم|ية|[ةهيا])$")
GRAMMAR = regex.compile(
    r"[\p{Hiragana}的了是在和与與]+|(?<=.)(?:[은는이가을를의와과]|에서?|으?로|[하했합한되됐됩된입였].{0,4}다)$"
)


# Common words of English, German, French, Spanish, Portuguese, Italian, Dutch, Russian and Arabic.
STOP_WORDS = frozenset(
    fold("""
    a about after also an and any are as at be because been before being between both but by can could did do
    does during each for from had has have he her here him his how however i if in into is it its many may
    might more most much no not of on one only or other our over s she should so some such t than that the
    their them then there these they this those through to under up very was we were what when where which
    while who whom whose why will with would yes you your
    aber als am auch auf aus bei das dass dem den der des die ein eine einem einen einer er es für im ist mit
    nach oder sich sie sind über um und vom von wann welche wer werden wie wird wo wurde zu zum zur
    ich man kann mein meine mich mir muss soll viel viele warum welcher welches wohin
    au aux avec ce ces cette comment d dans de du elle en est et été il l la le les leur ou par pour qu que
    quel quelle qui sa se ses sont sur un une combien je mon pourquoi
    al como con cual cuando del donde el fue las lo los para por su sus una y cuanto cuantos mi puedo
    ao com da dos e em foi na nas o os um uma eu meu posso qual quanto quantos quem
    che dei della di gli nel per sono
    dat een het op te van voor zijn
    был была было в во для же за и из или к как когда кто на о он она от по при с у что это
    في من على إلى عن ما ماذا هو هي كان كانت التي الذي أن أي مع متى أين كم كيف هل هذا هذه تم
    """).split()
)


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order; pairs of characters in unspaced scripts."""
    found: list[str] = []
    for unspaced, word in WORD.findall(fold(text)):
        if unspaced:
            found += _pairs(unspaced)
        elif word not in STOP_WORDS:
            found.append(stem(word[:MAX_WORD_LETTERS]))
    return found


def letters(text: str) -> str:
    """The words alone, run together: what a quotation must share with its source."""
    return "".join(unspaced or word for unspaced, word in WORD.findall(fold(text)))


def _pairs(run: str) -> list[str]:
    # Particles and endings part the words, and say nothing about the subject.
    parts = [part for part in GRAMMAR.split(run) if part] or [run] * (len(run) > 3)
    return [part[at : at + 2] for part in parts for at in range(max(1, len(part) - 1))]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    # Keeping the first letters stems most languages; only short words need their ending taken off.
    return (
        word.replace(",", "")
        if word[0].isdigit()
        else ENDING.sub("", ARABIC_AFFIX.sub("", word))[:STEM_LETTERS]
    )
