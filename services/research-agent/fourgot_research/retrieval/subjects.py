"""Whether a follow-up leans on the questions before it, and on which of their words.

Those words go to search engines, and an earlier message may hold anything: a log, a password. So they are
few, plain, and taken only from a short line that sets no value.
"""

from collections.abc import Sequence
from itertools import groupby

import regex

from fourgot.text.terms import content_words
from fourgot.text.words import fold
from fourgot_research.language.detection import language_of

MAX_WORDS = 6
MAX_LINE_WORDS = 25
LOOK_BACK = 8

PRONOUN = regex.compile(
    r"""(?ix) \b(?: its?|they|them|their|he|him|his|she|her | (?:that|this|those|there|ones?)(?=\W*$)
    | (?<=\b(?:is|was|does|did|can|will|would)\ )that(?!\ \w+\ (?:with|of|from|that|who|which)\b)
    | er|ihn|ihm|sie|seine?[nmrs]?|dort|da(?:von|für|mit|zu|bei) | (?<=\w\ )(?:es|das)(?=\W*$|\ (?-i:\p{Ll}))
    | (?<=-)(?:ils?|elles?) | ça|cela | él|ella|ellos|eso|sus?|allí )\b"""
)
# In "how long does it take to boil an egg", the pronoun stands for nothing.
EMPTY_PRONOUN = regex.compile(
    r"""(?ix) \bit\b.*(?<!\b(?:supposed|going|meant|expected|due|able|have|need|used))
    \ (?:to|that|if|when)\ \w+\ \w+ | \b(?:time|day)\ is\ it\b | \bgibt\ es\b"""
)
# For something in its own clause, the word would be "itself".
OBJECT_IN_ONE_CLAUSE = regex.compile(
    r"""(?ix) (?: (?![,.;:?] | \b(?:and|or|but|if|when|while|because|so|that|before|after|without|to)\b) . )*
    \ (?:it|them)"""
)
CONTINUES = regex.compile(r"(?i)\W*(?:(?:and )?(?:what|how) about|and|but|also|und|et|y)\b")
MEASURE = regex.compile(
    r"""(?ix) \bhow\ (?:long|old|far|tall|high|big|large|fast|heavy|wide|deep|often|come)\b
    | \bwie\ (?:lange?|alt|weit|hoch|groß|schnell|schwer|oft|teuer)\b
    | \b(?:tell\ me|please|explain|summari[sz]e|exactly|else|go\ on|(?:more\ )?details?|an\ example)\b"""
)
DEFINITE = regex.compile(r"(?i)\b(?:the|der|die|das|le|la|les|el|los|las) \w+\W*$")
SETS_VALUE = regex.compile(
    r"""(?ix) [=`{}_] | ^\S+:\s*\S+$
    | \b(?:pass(?:word|phrase|code|wd|wort)?|pwd?|secret|token|key|pin|bearer|kennwort|passe|contraseña)
      (?:\s*:|\ (?:\w+\ ){0,3}(?:is|was|ist|est|es)\b|\ \S+$)"""
)
PLAIN_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’-]{0,24}[+#]{0,2}|[\p{L}\d][\p{L}\d.-]{0,3}")
SENTENCE_END = regex.compile(r"(?<=[\p{Ll}\d]{3}[.!]|\?)\s+|\n")


def subject_of(question: str, earlier: Sequence[str]) -> str:
    """What `question` leaves unsaid, in words of the `earlier` ones. Empty if it is a new question."""
    for at, before in reversed(list(enumerate(earlier))[-LOOK_BACK:]):
        # A question with a pronoun only passed on a subject that it had been given.
        if not (at and refers_back(before)) and (phrases := _phrases(before)):
            own = set(map(fold, content_words(question)))
            words = [word for phrase in _leaned_on(question, before, phrases) for word in phrase]
            return " ".join([word for word in dict.fromkeys(words) if fold(word) not in own][:MAX_WORDS])
    return ""


def refers_back(question: str) -> bool:
    """Whether it has a pronoun for something that it does not name itself."""
    pronoun = PRONOUN.search(question)
    if pronoun is None or EMPTY_PRONOUN.search(question):
        return False
    before = _phrases(question[: pronoun.start()])
    is_short = sum(map(len, before)) < 3
    return not _named(before) and (
        is_short or bool(OBJECT_IN_ONE_CLAUSE.fullmatch(question, 0, pronoun.end()))
    )


def _leaned_on(question: str, before: str, phrases: list[list[str]]) -> list[list[str]]:
    own = _phrases(CONTINUES.sub("", question, count=1) if CONTINUES.match(question) else question)
    names = _named(phrases)
    if refers_back(question) or not own:  # "who built it?", "how tall?"
        return names or phrases
    if CONTINUES.match(question):  # "and Europa?" puts one name in the place of another
        if not _named(own):
            return phrases
        is_whole_question = len(question.split()) > 5 or sum(map(len, own)) > 2
        asked = [MEASURE.findall(before), *([word for word in each if word.islower()] for each in phrases)]
        return [] if is_whole_question else asked
    is_attribute = sum(map(len, own)) == 1 and DEFINITE.search(question) and not _named(own)
    return names if is_attribute else []  # "what is the population?"


def _phrases(message: str) -> list[list[str]]:
    """The runs of words that carry meaning, in its last question or, if it has none, its only sentence."""
    sentences = SENTENCE_END.split(message.strip()[-2000:])
    line = ([each for each in sentences if each.endswith("?")] or sentences * (len(sentences) == 1) or [""])[
        -1
    ]
    if SETS_VALUE.search(line) or len(line.split()) > MAX_LINE_WORDS:
        return []
    language = language_of(line)
    meaningful = set(content_words(line, language))
    words = [word.strip('¿¡?!.,;:()"“”„«»') for word in MEASURE.sub(".", line).split()]
    words = [regex.sub(r"['’]s$|^\p{L}['’]", "", word) for word in words]

    def is_kept(word: str) -> bool:
        return bool(PLAIN_WORD.fullmatch(word)) and not meaningful.isdisjoint(
            content_words(word, "") or [word]
        )

    return [list(run) for kept, run in groupby(words, is_kept) if kept]


def _named(phrases: list[list[str]]) -> list[list[str]]:
    """The phrases that hold a name, without the verbs around it: "Varda bridge" of "built Varda bridge"."""
    named = []
    for phrase in phrases:
        if start := next((at + 1 for at, word in enumerate(phrase) if word[0].isupper()), 0):
            named.append([word for word in phrase[start - 1 :] if not regex.fullmatch(r"\p{Ll}{3,}ed", word)])
    return named
