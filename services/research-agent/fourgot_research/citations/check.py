"""From a model's Markdown to an answer whose sentences are tied to their sources, each with a verdict."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from fourgot.messages.answers import Answer, Claim
from fourgot.messages.notices import Notice, notice
from fourgot_research.citations.attribution import Attribution, attribute
from fourgot_research.citations.claims import WrittenSentence, read_answer
from fourgot_research.citations.matching import Statement, match
from fourgot_research.citations.refusals import after_refusal, missing_thing
from fourgot_research.citations.relevance import addresses
from fourgot_research.citations.verification import Finding, by_words, verify
from fourgot_research.inference.service import LocalModels
from fourgot_research.language.detection import language_of
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.links import cite
from fourgot_research.retrieval.question import Question

MAX_CLAIMS = 200
CLAIM_TERMS = 3  # an uncited sentence with fewer is too slight to doubt
COPIED_SCORE = 0.9

UNCHECKED = Finding("unchecked", None, [])


@dataclass
class Check:
    """What is known of one sentence so far."""

    sentence: WrittenSentence
    finding: Finding | None = UNCHECKED  # None if it claims nothing
    why_unchecked: Notice | None = field(default_factory=lambda: notice("check-out-of-time"))
    is_refusal: bool = False
    compared: tuple[Statement, Attribution] | None = None


async def check_answer(
    markdown: str,
    sources: list[IndexedSource],
    models: LocalModels,
    seconds: float = 60,
    *,
    question: str = "",
) -> Answer:
    """The answer without its citation marks. Words are compared first; the models get the time left."""
    deadline = asyncio.get_running_loop().time() + seconds
    text, sentences = await asyncio.to_thread(read_answer, markdown, sources)
    checks = [Check(sentence) for sentence in sentences[:MAX_CLAIMS]]
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline):
            language = await asyncio.to_thread(language_of, " ".join(each.says for each in sentences))
            for at, check in enumerate(checks):
                checks[at] = await asyncio.to_thread(_by_words, check.sentence, language, sources, question)
            for check in checks:
                if check.compared and not check.sentence.is_row:  # the checker reads only prose
                    check.finding = await verify(*check.compared, models)

    claims = [_claim(check.sentence, check.finding, sources) for check in checks if check.finding]
    notices = [notice("check-too-long", count=MAX_CLAIMS)] * (len(sentences) > MAX_CLAIMS)
    reasons = (each.why_unchecked for each in checks if each.finding and each.finding.verdict == "unchecked")
    notices += {reason.code: reason for reason in reasons if reason}.values()
    answer = Answer(text, claims, [each.source for each in sources], found=_is_found(checks), notices=notices)
    answer.sure = answer.found and 2 * sum(bool(claim.doubt) for claim in claims) <= len(claims)
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline):
            if answer.sure and question:
                answer.sure = await addresses(answer, Question(question), sources, models)
    return answer


def _by_words(
    sentence: WrittenSentence, written_in: str | None, sources: list[IndexedSource], question: str
) -> Check:
    language = _language(sentence.says, written_in, sources)
    comparable = [each for each in sources if each.language == language]
    statement = Statement(sentence.says, language)
    missing, rest = missing_thing(statement.text, question), after_refusal(statement.text)
    is_refusal = rest is not None and not missing and _best_score(statement, comparable) < COPIED_SCORE
    if missing or is_refusal:
        statement = Statement(f"There is no {missing}" if missing else rest or "", language)
    has_substance = bool(statement.figures) or len(statement.terms) >= CLAIM_TERMS
    if sentence.has_formula and not has_substance:  # "Its volume is" would match any page that has the word
        return Check(sentence, UNCHECKED, notice("check-formulas"), is_refusal)
    attribution = attribute(statement, sentence.cited, comparable)
    if missing and not attribution.matches:  # no passage can show that something is absent
        return Check(sentence, UNCHECKED, None)
    is_slight = not (sentence.cited or has_substance)
    if not attribution.matches and (is_slight or (is_refusal and not statement.terms)):
        return Check(sentence, None, None, is_refusal)
    foreign = {each.source.number for each in sources if each.language != language}
    rests_on_foreign = sentence.cited & foreign if sentence.cited else 2 * len(foreign) >= len(sources) > 0
    if attribution.doubt and rests_on_foreign:
        return Check(sentence, UNCHECKED, notice("check-other-language"), is_refusal)
    finding = by_words(statement, attribution)
    return Check(sentence, finding, notice("check-unsettled"), is_refusal, (statement, attribution))


def _language(text: str, written_in: str | None, sources: list[IndexedSource]) -> str:
    """The answer's, unless its words tell none, or the sentence is copied from a source in another."""
    scores = {
        language: _best_score(Statement(text, language), [e for e in sources if e.language == language])
        for language in dict.fromkeys(each.language for each in sources if each.language != written_in)
    }
    closest = max(scores, key=scores.__getitem__, default="en")
    return closest if not written_in or scores.get(closest, 0) >= COPIED_SCORE else written_in


def _best_score(statement: Statement, sources: list[IndexedSource]) -> float:
    return max((match(statement, each).score for each in sources), default=0)


def _is_found(checks: list[Check]) -> bool:
    """An answer that first tells something, and then what the sources leave out, has found something."""
    first = next((check for check in checks if check.finding or check.is_refusal), None)
    return not (first and first.is_refusal)


def _claim(sentence: WrittenSentence, finding: Finding, sources: list[IndexedSource]) -> Claim:
    citations = [cite(each.page, each.passage) for each in finding.matches]
    citations = citations or [cite(each, []) for each in sources if each.source.number in sentence.cited]
    citations.sort(key=lambda citation: citation.source)
    return Claim(sentence.start, sentence.end, citations, finding.doubt, finding.verdict)
