"""The answer that needs no language model: the shortest quotes that answer, in the question's shape."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, chain, islice, takewhile, zip_longest

import regex

from fourgot.messages.answers import Answer
from fourgot_research.evidence.blocks import Block
from fourgot_research.evidence.passages import lead_of, sentences_of
from fourgot_research.evidence.questions import Shape
from fourgot_research.evidence.quotes import Quote
from fourgot_research.evidence.ranking import Ranked, Ranking
from fourgot_research.evidence.sentences import Sentence

MAX_QUOTES = 4
CONSIDERED = 24
COVERAGE_BONUS = 10
COMPLETE_SCORE = 0.7  # by words; a sentence with less may only set the scene for the next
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

REFERS_BACK = regex.compile(
    r"(?:It|Its|This|That|These|Those|They|Their|He|His|She|Her|Such|Both|But|However)\b"
)
NOT_VERBS = """About After Although And At Because Before But By During Even For From How If In Like Note Of
On Over See Since So That Though To Under Unlike Until What When Where While Why With Without"""
# A number, a word of sequence, or what looks like a verb with its object: "Peel and cube the pears".
INSTRUCTION = regex.compile(
    r"""(?x) \d{1,2}[.)] | (?:Step|First|Then|Next|Now|Once|Finally|Schritt|Dann|Danach|Anschließend)\b
    | (?!\L<others>\b) \p{Lu}\p{Ll}+(?<![^s]s|\w\w\wing|[^e]ed|ly) (?:\ and\ \w+)?
      \ (?:the|an?|your|it|them|in|into|with|until|together|up|all|each|\d+)\b""",
    others=NOT_VERBS.split(),
)


def quote_answer(ranking: Ranking) -> Answer:
    if not ranking.found:
        return closest_passage(ranking)
    answer = Answer("", sources=[document.source for document in ranking.documents])
    for quote in choose_quotes(ranking):
        quote.append_to(answer)
    return answer


def closest_passage(ranking: Ranking) -> Answer:
    """The answer when the pages have none."""
    answer = Answer("", sources=[document.source for document in ranking.documents], found=False)
    if ranking.passages:
        answer.note = CLOSEST
        _quote(ranking.passages[0], "fact").append_to(answer)
    return answer


def choose_quotes(ranking: Ranking, earlier: Iterable[Quote] = ()) -> list[Quote]:
    """Best first. None repeats another, or one of the `earlier` ones."""
    question, sides = ranking.question, len(ranking.sides)
    selection = Selection(list(earlier), ANSWER_CHARACTERS["list" if sides else question.shape])
    if question.wants_summary:
        for quote in _key_passages(ranking):
            if len(selection.quotes) < KEY_PASSAGES:
                selection.offer(quote)
        return sorted(selection.quotes, key=lambda quote: (quote.document.source.number, quote.target.start))
    in_turn = zip_longest(*map(_candidates, [*ranking.sides, ranking]))
    for place, ranked in enumerate(filter(None, chain.from_iterable(in_turn))):
        if not selection.offer(_quote(ranked, question.shape), is_needed=place < sides):
            selection.offer(_quote(ranked, "fact"))  # which is shorter
        if len(selection.quotes) == MAX_QUOTES + sides:
            break
    return selection.quotes


@dataclass
class Selection:
    earlier: list[Quote]
    room: int  # in characters
    quotes: list[Quote] = field(default_factory=list)

    def offer(self, quote: Quote, *, is_needed: bool = False) -> bool:
        """Take it if it says something new. Quotes from one block become one. False if there is no room."""
        if any(_repeats(quote, each) for each in (*self.earlier, *self.quotes)):
            return True
        if self.quotes and not is_needed and quote.length > self.room:
            return False
        self.room -= quote.length
        same_block = next((each for each in self.quotes if each.parts.keys() & quote.parts), None)
        if same_block is None:
            self.quotes.append(quote)
        else:
            for block, sentences in quote.parts.items():
                same_block.add(block, sentences)
        return True


def _candidates(ranking: Ranking) -> Iterator[Ranked]:
    """Those near the best. After the first, one gains by the question's words that the others lack."""
    waiting, covered = ranking.passages[:CONSIDERED], set[str]()

    def worth(each: Ranked) -> float:
        uncovered = sum(weight for term, weight in each.match.held.items() if term not in covered)
        return each.score + (COVERAGE_BONUS * uncovered if covered else 0)

    while waiting and worth(best := max(waiting, key=worth)) >= ranking.passages[0].score - QUOTE_MARGIN:
        yield best
        waiting.remove(best)
        covered.update(best.match.held)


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
    elif block.kind == "code" or (
        block.kind == "list" and (shape != "fact" or len(block.text) <= SHORT_LIST)
    ):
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
    is_complete = ranked.match.sentence_scores[best] >= COMPLETE_SCORE
    if best + 1 < len(sentences) and (not is_complete or REFERS_BACK.match(sentences[best + 1].text)):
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
        lead = lead_of(block)
        quote.add(block.lead, lead[-2:] if lead and REFERS_BACK.match(lead[-1].text) else lead[-1:])


def _add_steps(quote: Quote) -> None:
    """The steps after those that are quoted, and then the ones before them."""
    first, last = quote.blocks[0], quote.blocks[-1]
    while last.next and _is_step(last.next) and quote.length + len(last.next.text) <= STEPS_CHARACTERS:
        last = last.next
        _add_block(quote, last)
    while first.previous and _is_step(first) and _is_step(first.previous) and first.previous.is_prose:
        first = first.previous
        if quote.length + len(first.text) > STEPS_CHARACTERS:
            break
        _add_block(quote, first)


def _is_step(block: Block) -> bool:
    if block.kind == "table" or block.is_title:
        return False
    if not block.is_prose:
        return block.lead is None or _is_step(block.lead)
    is_short_lead = len(block.text) <= SHORT_LEAD and block.text.endswith(":")
    return is_short_lead or any(INSTRUCTION.match(each.text) for each in islice(sentences_of(block), 4))
