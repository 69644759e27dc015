"""The answer that needs no language model: the shortest quotes that answer, in the question's shape."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile

import regex

from fourgot.messages.answers import Answer
from fourgot_research.evidence.blocks import Block
from fourgot_research.evidence.passages import lead_of, sentences_of
from fourgot_research.evidence.questions import Question, Shape
from fourgot_research.evidence.quotes import Quote
from fourgot_research.evidence.ranking import Ranked, Ranking
from fourgot_research.evidence.sentences import Sentence

MAX_QUOTES = 4
KEY_PASSAGES = 5
# Further quotes are added only up to this length. A list or a run of steps may be longer by itself.
ANSWER_CHARACTERS: dict[Shape, int] = {"fact": 1000, "steps": 1500, "list": 1500, "summary": 1500}
LIST_CHARACTERS = 1500  # of a longer list or table, each item's first sentence is quoted
WHOLE_CHARACTERS = 4000
SHORT_LIST = 300  # is quoted whole, even for a fact
SHORT_LEAD = 30  # a line as short as "Reload with:" goes on from the code before it
CODE_CHARACTERS = 700
STEPS_CHARACTERS = 1400  # of steps that are written as paragraphs
QUOTE_MARGIN = 4.0  # how far below the best a further quote may score
SENTENCE_MARGIN = 3.0  # and a further sentence of the same passage
MAX_SENTENCES = 3
SAME_SHARE = 0.7  # of its terms, for a quote to add nothing
CLOSEST = "This is the closest passage."

REFERS_BACK = regex.compile(r"(?:It|Its|This|That|These|Those|They|Their|He|His|She|Her|Such|Both|But|However)\b")
NEXT_STEP = regex.compile(r"(?i)\W*(?:\d|step|then|next|now|after|once|finally|or\b|dann|danach|anschließend|puis)")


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
    question = ranking.question
    if question.wants_summary:
        chosen = _distinct(_key_passages(ranking), list(earlier), question, KEY_PASSAGES)
        return sorted(chosen, key=lambda quote: (quote.document.source.number, quote.target.start))
    return _distinct(_candidates(ranking), list(earlier), question, MAX_QUOTES + len(ranking.sides))


def _distinct(quotes: Iterable[Quote], earlier: list[Quote], question: Question, limit: int) -> list[Quote]:
    chosen: list[Quote] = []
    room = ANSWER_CHARACTERS["list" if question.sides else question.shape]
    for quote in quotes:
        is_needed = len(chosen) < max(1, len(question.sides))
        if not (is_needed or quote.length <= room) or any(_repeats(quote, each) for each in (*earlier, *chosen)):
            continue
        room -= quote.length
        if same_block := next((each for each in chosen if each.parts.keys() & quote.parts), None):
            for block, sentences in quote.parts.items():
                same_block.add(block, sentences)
        elif len(chosen) < limit:
            chosen.append(quote)
    return chosen


def _candidates(ranking: Ranking) -> Iterator[Quote]:
    """Of a comparison, the best for each side, then the second best."""
    for place in range(2 * MAX_QUOTES):
        for passages in (each.passages for each in (*ranking.sides, ranking)):
            if place < len(passages) and passages[place].score >= passages[0].score - QUOTE_MARGIN:
                yield _quote(passages[place], ranking.question.shape)
                if place:  # a shorter one, in case there is no room
                    yield _quote(passages[place], "fact")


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


def _quote(ranked: Ranked, shape: Shape) -> Quote:
    passage, block = ranked.passage, ranked.passage.block
    quote = Quote(ranked.document, ranked.best_sentence)
    if block.kind == "table":
        quote.add(block, [*filter(None, [passage.header]), *passage.sentences])
        if shape == "list":
            _add_block(quote, block)
    elif block.kind == "code" or (block.kind == "list" and (shape != "fact" or len(block.text) <= SHORT_LIST)):
        quote.add(block, passage.sentences if block.kind == "code" else [ranked.best_sentence])
        _add_block(quote, block)
    else:
        quote.add(block, passage.sentences if shape != "fact" else _best_sentences(ranked))
    if block.is_prose and block.next and _leads_on(quote, block, shape):
        _add_block(quote, block.next)
    if shape == "steps":
        _add_steps(quote)
    return quote


def _best_sentences(ranked: Ranked) -> list[Sentence]:
    """The best and its close rivals. A sentence that refers back comes with the one before it."""
    sentences, scores = ranked.passage.sentences, ranked.sentence_scores
    best, *rivals = sorted(range(len(sentences)), key=lambda at: -scores[at])[:MAX_SENTENCES]
    kept = {best, *(at for at in rivals if scores[at] >= scores[best] - SENTENCE_MARGIN)}
    if best and REFERS_BACK.match(sentences[best].text):
        kept.add(best - 1)
    if best + 1 < len(sentences) and REFERS_BACK.match(sentences[best + 1].text):
        kept.add(best + 1)
    return [sentences[at] for at in kept]


def _leads_on(quote: Quote, block: Block, shape: Shape) -> bool:
    """Whether what is quoted of a paragraph is unfinished without the next block."""
    if quote.parts[block][-1].end < block.end or block.next is None:
        return False
    return block.text.endswith((":", "：")) or (shape != "fact" and block.next.kind in ("list", "code"))


def _add_block(quote: Quote, block: Block) -> None:
    """All of it or, of a long one, the gist. It comes with the line that introduces it."""
    limit = CODE_CHARACTERS if block.kind == "code" else WHOLE_CHARACTERS
    sentences = list(takewhile(lambda each: each.end - block.start <= 4 * limit, sentences_of(block)))
    if block.kind == "list" and len(block.text) > LIST_CHARACTERS:
        sentences = [each for each in sentences if block.starts_item(each)]
    if block.kind == "code" and len(block.text) > limit and block in quote.parts:
        sentences = []
    lengths = accumulate(len(each.text) for each in sentences)
    quote.add(block, [each for each, length in zip(sentences, lengths, strict=True) if length <= limit])
    if block.lead:
        quote.add(block.lead, lead_of(block)[-1:])


def _add_steps(quote: Quote) -> None:
    """Go on for as long as the steps do. In plain paragraphs, that is to the end of the section."""
    block = max(quote.parts, key=lambda each: each.start)
    is_prose = block.is_prose
    while (block := block.next) and not block.is_title and quote.length + len(block.text) <= STEPS_CHARACTERS:
        if not (is_prose or NEXT_STEP.match(block.text) or not block.is_prose or len(block.text) < SHORT_LEAD):
            return
        _add_block(quote, block)
        is_prose &= block.is_prose
