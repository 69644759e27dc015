"""The answer that needs no language model: the shortest quotes that answer, in the question's shape."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import regex

from fourgot.messages.answers import Answer
from fourgot_research.evidence.blocks import Block
from fourgot_research.evidence.passages import last_sentence, sentences_of
from fourgot_research.evidence.questions import Shape
from fourgot_research.evidence.quotes import Quote
from fourgot_research.evidence.ranking import Ranked, Ranking
from fourgot_research.evidence.sentences import Sentence

MAX_QUOTES = 3
KEY_PASSAGES = 5
# Further quotes are added only up to this length. A list or a run of steps may be longer by itself.
ANSWER_CHARACTERS: dict[Shape, int] = {"fact": 900, "steps": 1600, "list": 1500, "summary": 1500}
WHOLE_CHARACTERS = 3000  # of one list, table or piece of code
STEPS_CHARACTERS = 1400  # of steps that are written as paragraphs
QUOTE_MARGIN = 3.0  # how far below the best a further quote may score
SENTENCE_MARGIN = 1.0  # and a second sentence of the same passage
SAME_SHARE = 0.7  # of its terms, for a quote to add nothing
CLOSEST = "This is the closest passage."

REFERS_BACK = regex.compile(
    r"(?:It|Its|This|That|These|Those|They|Their|He|His|She|Her|Such|Both|But|However)\b"
)


def quote_answer(ranking: Ranking) -> Answer:
    answer = Answer("", sources=[document.source for document in ranking.documents], found=ranking.found)
    if answer.found:
        quotes = choose_quotes(ranking)
    else:
        quotes = [_quote(each, "fact") for each in ranking.passages[:1]]
        answer.note = CLOSEST if quotes else ""
    for quote in quotes:
        quote.append_to(answer)
    return answer


def choose_quotes(ranking: Ranking, earlier: Iterable[Quote] = ()) -> list[Quote]:
    """Best first. None repeats another, or one of the `earlier` ones."""
    shape = ranking.question.shape
    said = list(earlier)
    chosen: list[Quote] = []
    required = max(1, len(ranking.sides))
    limit = KEY_PASSAGES if shape == "summary" else MAX_QUOTES + len(ranking.sides) // 2
    room = ANSWER_CHARACTERS["list" if ranking.sides else shape]
    for quote in _key_passages(ranking) if shape == "summary" else _candidates(ranking):
        if (len(chosen) < required or quote.length <= room) and not any(
            _repeats(quote, each) for each in said
        ):
            chosen.append(quote)
            said.append(quote)
            room -= quote.length
        if len(chosen) == limit:
            break
    if shape == "summary":
        chosen.sort(key=lambda quote: (quote.document.source.number, quote.target.start))
    return chosen


def _candidates(ranking: Ranking) -> Iterator[Quote]:
    """Of a comparison, the best for each side, then the second best."""
    rankings = [*ranking.sides, ranking]
    for place in range(3 * MAX_QUOTES):
        for passages in (each.passages for each in rankings):
            if place < len(passages) and passages[place].score >= passages[0].score - QUOTE_MARGIN:
                yield _quote(passages[place], ranking.question.shape)


def _key_passages(ranking: Ranking) -> Iterator[Quote]:
    """Each page's opening, then the sentences that have most of the words that the pages dwell on."""
    prose = [each for each in ranking.passages if each.passage.block.is_prose and len(each.passage.terms) > 8]
    counts = Counter(term for each in prose for term in set(each.passage.terms))

    def weight(sentence: Sentence) -> float:
        return sum(counts[term] for term in set(sentence.terms)) / (len(sentence.terms) + 10)

    openings = {each.document: each for each in reversed(prose)}
    rest = sorted(prose or ranking.passages, key=lambda each: -weight(each.passage.sentences[0]))
    for each in [*reversed(openings.values()), *rest]:
        quote = Quote(each.document, each.passage.sentences[0])
        quote.add(each.passage.block, each.passage.sentences[: 1 if each.passage.block.is_prose else None])
        yield quote


def _repeats(quote: Quote, other: Quote) -> bool:
    if quote.document is other.document and quote.target in other.sentences:
        return True
    return len(quote.terms & other.terms) >= SAME_SHARE * len(quote.terms)


def _quote(ranked: Ranked, shape: Shape) -> Quote:
    passage, block = ranked.passage, ranked.passage.block
    quote = Quote(ranked.document, ranked.best_sentence)
    if block.kind == "table":
        quote.add(block, [*filter(None, [passage.header]), *passage.sentences])
        if shape == "list":
            _add_whole(quote, block)
    elif block.kind == "code" or (block.kind == "list" and shape != "fact"):
        quote.add(block, passage.sentences)
        _add_whole(quote, block)
    else:
        quote.add(block, passage.sentences if shape != "fact" else _best_sentences(ranked))
    if block.is_prose and block.next and _leads_on(quote, block, shape):
        _add_whole(quote, block.next)
    if shape == "steps":
        _add_steps(quote)
    return quote


def _best_sentences(ranked: Ranked) -> list[Sentence]:
    """The best, its closest rival, and the sentence before one that cannot be understood alone."""
    sentences, scores = ranked.passage.sentences, ranked.sentence_scores
    order = sorted(range(len(sentences)), key=lambda at: -scores[at])
    kept = {at for at in order[:2] if scores[at] >= max(scores) - SENTENCE_MARGIN}
    if order[0] and REFERS_BACK.match(sentences[order[0]].text):
        kept.add(order[0] - 1)
    if order[0] + 1 < len(sentences) and REFERS_BACK.match(sentences[order[0] + 1].text):
        kept.add(order[0] + 1)
    return [sentences[at] for at in kept]


def _leads_on(quote: Quote, block: Block, shape: Shape) -> bool:
    """Whether what is quoted of a paragraph is unfinished without the next block."""
    if quote.parts[block][-1].end < block.end or block.next is None:
        return False
    return block.text.endswith((":", "：")) or (shape != "fact" and block.next.kind in ("list", "code"))


def _add_whole(quote: Quote, block: Block) -> None:
    """The block with the line that introduces it; of a very long one, what is quoted already or its start."""
    if len(block.text) <= WHOLE_CHARACTERS or block not in quote.parts:
        sentences = islice(sentences_of(block), WHOLE_CHARACTERS)
        quote.add(block, [each for each in sentences if each.end - block.start <= WHOLE_CHARACTERS])
    if block.lead:
        quote.add(block.lead, list(filter(None, [last_sentence(block.lead)])))


def _add_steps(quote: Quote) -> None:
    """Go on to the end of the section, for as long as the steps do."""
    block = max(quote.parts, key=lambda each: each.start).next
    while block and quote.length + len(block.text) <= STEPS_CHARACTERS:
        _add_whole(quote, block)
        block = block.next
