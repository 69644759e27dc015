"""From a model's Markdown to an answer whose sentences are tied to their sources, each with a verdict."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from fourgot.messages.answers import Answer, Claim
from fourgot_research.citations.attribution import Attribution, attribute
from fourgot_research.citations.claims import WrittenSentence, read_answer
from fourgot_research.citations.matching import Statement, match
from fourgot_research.citations.refusals import after_refusal
from fourgot_research.citations.verification import Finding, by_words, verify
from fourgot_research.inference import LocalModels
from fourgot_research.language.detection import language_of
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.fragments import cite

MAX_CLAIMS = 200
CLAIM_TERMS = 3  # an uncited sentence with fewer is too slight to doubt
COPIED_SCORE = 0.9

TOO_LONG = f"Only the first {MAX_CLAIMS} sentences were compared with the sources."
OUT_OF_TIME = "Time ran out before every sentence was compared with the sources."
OTHER_LANGUAGE = "What is written in another language than its sources was not checked against them."
FORMULAS = "Formulas were not compared with the sources."

UNCHECKED = Finding("unchecked", None, [])


@dataclass
class Check:
    """What is known of one sentence so far."""

    sentence: WrittenSentence
    finding: Finding | None = UNCHECKED  # None if it claims nothing
    note: str = OUT_OF_TIME
    is_refusal: bool = False
    compared: tuple[Statement, Attribution] | None = None


async def check_answer(
    markdown: str, documents: list[Document], models: LocalModels, seconds: float = 60
) -> Answer:
    """The answer without its citation marks. Words are compared first; the checker gets the time left."""
    deadline = asyncio.get_running_loop().time() + seconds
    text, sentences = await asyncio.to_thread(read_answer, markdown, documents)
    checks = [Check(sentence) for sentence in sentences[:MAX_CLAIMS]]
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline):
            foreign = await asyncio.to_thread(_in_other_languages, sentences, documents)
            for number, check in enumerate(checks):
                checks[number] = await asyncio.to_thread(_by_words, check.sentence, documents, foreign)
            for check in checks:
                if check.compared and not check.sentence.is_row:  # the checker reads only prose
                    check.finding = await verify(*check.compared, models)

    notes = [TOO_LONG] * (len(sentences) > MAX_CLAIMS) + [check.note for check in checks if check.note]
    return Answer(
        text,
        [_claim(check.sentence, check.finding, documents) for check in checks if check.finding],
        [document.source for document in documents],
        " ".join(dict.fromkeys(notes)),
        found=_is_found(checks),
    )


def _in_other_languages(sentences: list[WrittenSentence], documents: list[Document]) -> set[int]:
    """The numbers of the sources whose language is not the answer's."""
    language = language_of(" ".join(sentence.says for sentence in sentences))
    others = (each for each in documents if language and language_of(each.text) not in (language, None))
    return {document.source.number for document in others}


def _by_words(sentence: WrittenSentence, documents: list[Document], foreign: set[int]) -> Check:
    statement = Statement(sentence.says)
    rest = after_refusal(statement.text)
    is_refusal = rest is not None and not any(_is_copied(statement, each) for each in documents)
    if is_refusal:
        statement = Statement(rest or "")
    has_substance = bool(statement.figures) or len(statement.terms) >= CLAIM_TERMS
    if sentence.has_formula and not has_substance:  # "Its volume is" would match any page that has the word
        return Check(sentence, UNCHECKED, FORMULAS, is_refusal)
    comparable = [e for e in documents if e.source.number not in foreign or _is_copied(statement, e)]
    attribution = attribute(statement, sentence.cited, comparable)
    is_slight = not (sentence.cited or has_substance)
    if not attribution.matches and (is_slight or (is_refusal and not statement.terms)):
        return Check(sentence, None, "", is_refusal)
    rests_on_foreign = sentence.cited & foreign if sentence.cited else 2 * len(foreign) >= len(documents) > 0
    if attribution.doubt and rests_on_foreign:
        return Check(sentence, UNCHECKED, OTHER_LANGUAGE, is_refusal)
    return Check(sentence, by_words(attribution), "", is_refusal, (statement, attribution))


def _is_copied(statement: Statement, document: Document) -> bool:
    """A page may itself report that "the documents do not say", or have a part in another language."""
    return match(statement, document).score >= COPIED_SCORE


def _is_found(checks: list[Check]) -> bool:
    """An answer that first tells something, and then what the sources leave out, has found something."""
    first = next((check for check in checks if check.finding or check.is_refusal), None)
    return not (first and first.is_refusal)


def _claim(sentence: WrittenSentence, finding: Finding, documents: list[Document]) -> Claim:
    citations = [cite(each.document, each.passage) for each in finding.matches]
    citations = citations or [cite(each, []) for each in documents if each.source.number in sentence.cited]
    citations.sort(key=lambda citation: citation.source)
    return Claim(sentence.start, sentence.end, citations, finding.doubt, finding.verdict)
