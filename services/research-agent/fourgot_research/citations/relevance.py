"""Whether an answer speaks to the question at all. It can be well supported, and about something else."""

import json
from pathlib import Path
from statistics import fmean

import regex

from fourgot.messages.answers import Answer
from fourgot.text.terms import terms
from fourgot_research.inference.service import LocalModels
from fourgot_research.language.detection import language_of
from fourgot_research.language.numbers import with_digits
from fourgot_research.retrieval.fitted import Signals
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.names import lacks_name
from fourgot_research.retrieval.question import Question

BARE_TERMS = 3
READ_CHARACTERS = 1200
CITATIONS = 2

ASKS_AMOUNT = regex.compile(
    r"(?i)\bhow (?:many|much|long|old|far|tall|high|big|large|fast|heavy|wide|deep)\b"
)
YEAR = regex.compile(r"(?i)\b(?:in|since|of) (?:\p{L}+ )?(?:1\d|20)\d\d\b")
YES_OR_NO = regex.compile(r"(?i)\W*(?:yes|no)\**[,.:;]")
# The reader has learnt only from questions, and finds nothing for "best headphones" or "write a poem".
QUESTION_WORD = regex.compile(r"(?i)\b(?:wh(?:o|om|ose|at|en|ere|ich|y)|how)\b")

FILE = Path(__file__).with_name("relevance.json")  # `benchmarks/relevance.py` fits it
WEIGHTS: dict[str, Signals] = json.loads(FILE.read_bytes())


async def addresses(
    answer: Answer, question: Question, sources: list[IndexedSource], models: LocalModels
) -> bool:
    """True wherever the models cannot tell."""
    if _is_about_another(answer, question, sources):
        return False
    basis, signals = await relevance_signals(answer, question, models)
    return not signals or sum(WEIGHTS[basis].get(name, 0) * value for name, value in signals.items()) >= 0


async def relevance_signals(answer: Answer, question: Question, models: LocalModels) -> tuple[str, Signals]:
    """The best of the models that could judge the answer, and their scores."""
    language = language_of(answer.text) or question.language or "en"
    citations = [citation for claim in answer.claims for citation in claim.citations][:CITATIONS]
    computed = {source.number for source in answer.sources if source.kind == "tool-result"}
    # The models cannot judge what repeats nothing of its question: "412 metres", a yes, or a tool's result.
    is_bare = (
        len(terms(answer.text, language)) <= BARE_TERMS
        or (question.is_yes_or_no and YES_OR_NO.match(answer.text))
        or any(each.source in computed for each in citations)
    )
    if is_bare or question.wants_summary or question.language not in (language, None):
        return "", {}
    # An answer need not repeat its subject, which its source's title or passage then names.
    titles = {source.number: source.title for source in answer.sources}
    opening = answer.text[:READ_CHARACTERS]
    title = titles[citations[0].source] if citations else ""
    texts = [opening, f"{title}. {opening}"]
    passages = [f"{titles[each.source]}. {each.passage}" for each in citations if each.passage not in opening]
    ranked = await models.rank(question.standalone, [*texts, *passages], language=language)
    if not ranked:
        return "", {}
    signals = {"bias": 1, "ranker": max(ranked), "lacks amount": _lacks_amount(answer, question, language)}
    is_question = question.is_yes_or_no or QUESTION_WORD.search(question.wording)
    if is_question and (spans := await models.read(question.standalone, texts, language=language)):
        return "reader", signals | {"reader": fmean(span.margin for span in spans)}
    return "ranker" if language == "en" else "multilingual ranker", signals


def _lacks_amount(answer: Answer, question: Question, language: str) -> bool:
    """Both models take a year for the answer to "how long"."""
    asks = ASKS_AMOUNT.search(question.wording)
    return bool(asks) and not regex.search(r"\d", with_digits(YEAR.sub("", answer.text), language))


def _is_about_another(answer: Answer, question: Question, sources: list[IndexedSource]) -> bool:
    """As an answer on Super Bowl 51 that cites only pages on Super Bowl 50."""
    cited = {citation.source for claim in answer.claims for citation in claim.citations}
    pages = [each for each in sources if each.source.number in cited and each.passages]
    if not pages or question.sides or question.clauses or question.wants_summary:
        return False
    # In German, this took `sure` from as many right answers as wrong ones.
    return all(
        each.language != "de"
        and each.source.kind != "tool-result"
        and lacks_name(question, each, each.passages[0])
        for each in pages
    )
