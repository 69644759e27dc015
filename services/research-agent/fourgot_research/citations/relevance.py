"""Whether an answer speaks to the question at all. It can be well supported, and about something else."""

import regex

from fourgot.messages.answers import Answer
from fourgot.text.terms import terms
from fourgot_research.inference.service import LocalModels
from fourgot_research.language.detection import language_of
from fourgot_research.retrieval.question import Question

BARE_TERMS = 3  # the models cannot judge "412 metres", which repeats nothing of its question
READ_CHARACTERS = 1200
OFF_TOPIC_SCORE = -9  # the ranker's
# What asks for a few words, and the reader's margin with which it must find them. It is surest of the first.
MARGINS = (
    (regex.compile(r"(?i)\W*(?:who|when|where|how (?:many|much|long|old|far|tall)|(?:in )?wh\w+ year)\b"), 3),
    (regex.compile(r"(?i)\W*(?:what|which) (?!(?:\w+ )?(?:do|does|happen\w*|should|can)\b)"), -12),
)


async def addresses(answer: Answer, question: Question, models: LocalModels) -> bool:
    """True wherever the models cannot tell."""
    language = language_of(answer.text) or question.language or "en"
    is_bare = len(terms(answer.text, language)) <= BARE_TERMS
    if is_bare or question.wants_summary or question.language not in (language, None):
        return True
    # An answer need not repeat its subject, which its source's title or passage then names.
    citations = [citation for claim in answer.claims for citation in claim.citations][:2]
    titles = {source.number: source.title for source in answer.sources}
    opening = answer.text[:READ_CHARACTERS]
    texts = [opening, *(f"{titles[each.source]}. {each.passage[:400]} {opening}" for each in citations)]
    if {*terms(" ".join([answer.text, *texts]), language)} >= {*terms(question.standalone, language)}:
        return True
    scores = await models.rank(question.standalone, texts, language=language)
    if scores and max(scores) < OFF_TOPIC_SCORE:
        return False
    needed = next((margin for asks, margin in MARGINS if asks.match(question.wording)), None)
    if needed is None or question.shape != "fact" or question.clauses or question.sides:
        return True
    spans = await models.read(question.standalone, texts, language=language)
    return not spans or max(span.margin for span in spans) >= needed
