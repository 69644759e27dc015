"""Whether an answer speaks to the question at all. It can be well supported, and about something else."""

from fourgot.text.terms import terms
from fourgot_research.inference.service import LocalModels
from fourgot_research.language.detection import language_of
from fourgot_research.retrieval.question import Question

BARE_TERMS = 4  # the models cannot judge "412 metres", which repeats nothing of its question
CHUNK_CHARACTERS = 1200
MAX_CHUNKS = 3

RELEVANT_SCORE = -4.0
ANSWERING_MARGIN = -6.0


async def addresses(answer: str, question: Question, models: LocalModels) -> bool:
    """True wherever the models cannot tell."""
    language = language_of(answer) or question.language or "en"
    is_bare = len(terms(answer, language)) <= BARE_TERMS
    if is_bare or question.wants_summary or question.language not in (language, None):
        return True
    chunks = [answer[at : at + CHUNK_CHARACTERS] for at in range(0, len(answer), CHUNK_CHARACTERS)]
    scores = await models.rank(question.standalone, chunks[:MAX_CHUNKS], language=language)
    return scores is None or max(scores) >= RELEVANT_SCORE
