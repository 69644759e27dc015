"""Small changes of wording that keep a sentence's terms, or all but one, and may reverse its meaning."""

from difflib import SequenceMatcher

import regex

from fourgot.text.terms import stem, terms
from fourgot.text.words import UNSPACED_LETTERS, fold
from fourgot_research.citations.figures import UNIT

MAX_WORDS = 200

NEGATIONS = {
    "en": r"\b(?:not(?! only)|no(?![.,])|never|neither|none|nobody|nothing|without|cannot|lacks?)\b|n['’]t\b",
    "de": r"\b(?:nicht(?! nur)|nichts|kein\w*|nie|niemals|niemand|weder|ohne)\b",
    "fr": r"\b(?:pas|jamais|aucune?|rien|sans|non|ne? ?['’]?\w+ plus)\b",
    "es": r"\b(?:no|nunca|jamas|ningun[oa]?|nadie|nada|sin|tampoco)\b",
    "pt": r"\b(?:nao|nunca|jamais|nenhuma?|ninguem|nada|sem)\b",
    "it": r"\b(?:non|mai|nessun[oa]?|niente|senza)\b",
    "nl": r"\b(?:niets?|geen|nooit|niemand|zonder)\b",
    "ru": r"\b(?:не|нет|никогда|нельзя|без)\b",
    "ar": r"\bو?(?:لا|لم|لن|ليس\w?|غير|بدون)\b",
    "hi": r"नहीं|बिना|\bन\b|\bमत\b",
    "zh": r"[不没沒未无無非]",
    "ja": r"ない|なかっ|ません|[不無非未]",
    "ko": r"[않없못]|아니|\b안 ",
}
CLAUSE_END = regex.compile(r"[;:()，；：、]|[,.!?。](?!\d)|\b(?:but|although|aber|sondern|mais|pero)\b")
WORD = regex.compile(rf"(?V1)[{UNSPACED_LETTERS}]|[[\p{{L}}\p{{M}}]--[{UNSPACED_LETTERS}]]+|\d[\d.,]*(?<=\d)")
# One of these in place of another changes nothing.
ARTICLES = regex.compile(
    r"the|an?|this|its|d(?:er|ie|as|e[mns])|ein\w{0,2}|l[aeo]s?|el|une?|una|is|are|was|were"
)
CONJUNCTIONS = ("and", "or", "und", "oder", "et", "ou", "y", "o")
FIGURE_PART = regex.compile(rf"\d|{UNIT.pattern}")  # these are compared as figures


def keeps_meaning(claim: str, passage: str, language: str) -> bool:
    """Whether words alone can vouch for the claim. Where its negations are not known, only a copy will do."""
    if language not in NEGATIONS:
        return " ".join(WORD.findall(fold(claim))) in " ".join(WORD.findall(fold(passage)))
    ours, theirs = _stems(claim, language), _stems(passage, language)
    is_changed = _replaces_word(ours, theirs) or _swaps_roles(ours, theirs)
    return not (is_changed or changes_negation(claim, passage, language))


def changes_negation(claim: str, passage: str, language: str) -> bool:
    """Whether a clause is negated where the passage's closest clause is not, or the other way round."""
    stated = _clauses(passage, language)
    for wanted, negations in _clauses(claim, language):
        most = max((len(wanted & held) for held, _ in stated), default=0)
        closest = {count for held, count in stated if len(wanted & held) == most} if most else {0}
        if wanted and negations not in closest:
            return True
    return False


def _clauses(text: str, language: str) -> list[tuple[set[str], int]]:
    """Each one's terms, and how often it is negated."""
    negation = regex.compile(NEGATIONS.get(language, "(?!)"))
    return [({*terms(each, language)}, len(negation.findall(each))) for each in CLAUSE_END.split(fold(text))]


def _replaces_word(claim: list[str], passage: list[str]) -> bool:
    """As "rose" for "fell", or "before" for "after", with the same words around it."""
    changes = SequenceMatcher(None, claim, passage, autojunk=False).get_opcodes()
    return any(
        not (FIGURE_PART.match(claim[start]) and FIGURE_PART.match(passage[at]))
        for kind, start, end, at, until in changes
        if kind == "replace" and end - start == 1
        if until - at == 1 or (end == len(claim) and claim[start] not in passage)
    )


def _swaps_roles(claim: list[str], passage: list[str]) -> bool:
    """As "A beat B" for "B beat A"."""
    stated = set(zip(passage, passage[1:], passage[2:], strict=False))
    runs = zip(claim, claim[1:], claim[2:], strict=False)
    return any(run[::-1] in stated and run not in stated and run[1] not in CONJUNCTIONS for run in runs)


def _stems(text: str, language: str) -> list[str]:
    words = [word for word in WORD.findall(fold(text))[:MAX_WORDS] if not ARTICLES.fullmatch(word)]
    return [word if FIGURE_PART.match(word) else stem(word, language) for word in words]
