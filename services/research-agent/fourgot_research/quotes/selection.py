"""The answer that needs no language model: which passages are quoted, and in what order."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from fourgot.messages.answers import Answer
from fourgot_research.language.sentences import Sentence
from fourgot_research.language.words import terms
from fourgot_research.quotes.quote import Quote
from fourgot_research.quotes.shaping import heading_for, shaped_quote, shortest_quote
from fourgot_research.retrieval.old.passages import sentences_of
from fourgot_research.retrieval.questions import Question
from fourgot_research.retrieval.ranking import Ranked, Ranking

MAX_QUOTES = 4
QUOTE_MARGINS = (0, 3.5, 2.5, 2, 2, 2)  # how far below the best each passage in turn may score
KEY_PASSAGES = 5
# Further quotes are added only up to this length. A list or a run of steps may be longer by itself.
ANSWER_CHARACTERS = 1400
FACT_CHARACTERS = 1000  # where the ranker has chosen; words alone are less often right at once
MERGED_CHARACTERS = 600  # a list or a table that is quoted twice is quoted whole, up to this length
SAME_SHARE = 0.7  # of its terms, for a quote to add nothing
CLOSEST = "This is the closest passage."
UNANSWERED = "No passage clearly answers “{}”."


def quote_answer(ranking: Ranking) -> Answer:
    if not ranking.found:
        return closest_passage(ranking)
    answer = Answer("", sources=[document.source for document in ranking.documents])
    answer.note = " ".join(UNANSWERED.format(each.wording.rstrip("?")) for each in ranking.unanswered)
    for quote in choose_quotes(ranking):
        quote.append_to(answer)
    return answer


def closest_passage(ranking: Ranking) -> Answer:
    """The answer when the pages have none."""
    answer = Answer("", sources=[document.source for document in ranking.documents], found=False)
    if ranking.passages:
        answer.note = CLOSEST
        closest = shortest_quote(ranking.passages[0])
        closest.heading = heading_for(closest, ranking.question)
        closest.append_to(answer)
    return answer


def choose_quotes(ranking: Ranking, earlier: Iterable[Quote] = ()) -> list[Quote]:
    """Best first. None repeats another, or one of the `earlier` ones."""
    question = ranking.question
    is_brief = question.shape == "fact" and not ranking.parts and ranking.confidence is not None
    selection = Selection(list(earlier), FACT_CHARACTERS if is_brief else ANSWER_CHARACTERS)
    if question.wants_summary:
        for quote in _key_passages(ranking):
            if len(selection.quotes) < KEY_PASSAGES:
                selection.offer(quote)
        return sorted(selection.quotes, key=lambda quote: (quote.document.source.number, quote.target.start))
    needed = _for_each_part(ranking)
    for ranked in chain(needed, _near_the_best(ranking)):
        if ranked not in needed and len(selection.quotes) >= MAX_QUOTES:
            break
        if not selection.offer(shaped_quote(ranked, needed.get(ranked, question))):
            selection.offer(shortest_quote(ranked), is_needed=ranked in needed)
    for quote in selection.quotes:
        heading = heading_for(quote, question)
        quote.heading = "" if any(each.heading == heading for each in selection.quotes) else heading
    return selection.quotes


@dataclass
class Selection:
    earlier: list[Quote]
    room: int  # in characters
    quotes: list[Quote] = field(default_factory=list)

    def offer(self, quote: Quote, *, is_needed: bool = False) -> bool:
        """Take it if it says something new. Quotes that touch become one. False if there is no room."""
        if any(_repeats(quote, each) for each in (*self.earlier, *self.quotes)):
            return True
        if self.quotes and not is_needed and quote.length > self.room:
            return False
        self.room -= quote.length
        touched = next((each for each in self.quotes if each.touches(quote)), None)
        if touched is None:
            self.quotes.append(quote)
        else:
            for block, sentences in quote.parts.items():
                is_short = not block.is_prose and len(block.text) <= MERGED_CHARACTERS
                touched.add(block, list(sentences_of(block)) if is_short else sentences)
        return True


def _for_each_part(ranking: Ranking) -> dict[Ranked, Question]:
    """The best passage for each part, after one that sets the sides of a comparison against each other."""
    parts = [part for part in ranking.parts if part.passages and part.question not in ranking.unanswered]
    names = {term for part in parts for term in terms(part.question.side)}
    on_both = (
        [ranking] if names and ranking.passages and names <= ranking.passages[0].match.held.keys() else []
    )
    return {each.passages[0]: each.question for each in (*on_both, *parts)}


def _near_the_best(ranking: Ranking) -> Iterator[Ranked]:
    for each, margin in zip(ranking.passages, QUOTE_MARGINS, strict=False):
        is_on_topic = each.match.held or not margin or ranking.confidence is not None
        if is_on_topic and each.score >= ranking.passages[0].score - margin:
            yield each


def _key_passages(ranking: Ranking) -> Iterator[Quote]:
    """Each page's opening, then the paragraphs that begin with the words that the pages dwell on."""
    prose = [each for each in ranking.passages if each.passage.block.is_prose and len(each.passage.terms) > 8]
    counts = Counter(term for each in prose for term in set(each.passage.terms))

    def weight(sentence: Sentence) -> float:
        return sum(counts[term] for term in set(sentence.terms)) / (len(sentence.terms) + 10)

    openings = {each.document: each for each in reversed(prose)}
    rest = sorted(prose or ranking.passages, key=lambda each: -weight(each.passage.sentences[0]))
    for each in [*reversed(openings.values()), *rest]:
        block, sentences = each.passage.block, each.passage.sentences
        yield Quote(each.document, sentences[0], {block: sentences[:1] if block.is_prose else sentences})


def _repeats(quote: Quote, other: Quote) -> bool:
    if quote.document is other.document and quote.target in other.sentences:
        return True
    # Another figure, or another line of code, is news in whatever words it comes.
    new = quote.terms - other.terms
    is_exact = any(block.kind in ("code", "table") for block in quote.parts)
    if new and (is_exact or any(term[0].isdigit() for term in new)):
        return False
    return len(new) <= (1 - SAME_SHARE) * len(quote.terms)
