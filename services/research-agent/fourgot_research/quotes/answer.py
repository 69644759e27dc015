"""The answer that needs no language model: which passages are quoted, and in what order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import regex

from fourgot.documents import Code, Table
from fourgot.messages.answers import Answer
from fourgot.messages.notices import notice
from fourgot_research.quotes.extent import full_quote, shortest_quote
from fourgot_research.quotes.writing import Quote
from fourgot_research.retrieval.candidates import Ranked
from fourgot_research.retrieval.passages import OTHER_WAY
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.rank import Ranking

ANSWER_CHARACTERS = 1650
MARK_CHARACTERS = 12  # that a quote takes besides its text
MAX_QUOTES = 5
MIN_SHARE = 0.03  # a passage that is less likely to be the one is not quoted
HIGHLIGHTED_SHARE = 0.1  # the same, once words are highlighted
UNSURE_SHARE = 0.003  # and among passages that only may help
KEY_PASSAGES = 7
SAME_SHARE = 0.7  # of its terms, for a quote to add nothing
SPAN_MARGIN = 5  # with less, the reader's words are too often wrong to highlight


def quote_answer(ranking: Ranking, *, brief: bool = False) -> Answer:
    """With `brief`, as little as may still answer."""
    confidence = None if ranking.confidence is None else round(ranking.confidence, 3)
    sources = [each.source for each in ranking.sources]
    answer = Answer("", sources=sources, found=ranking.found, sure=ranking.sure, confidence=confidence)
    if ranking.found:
        answer.notices = [
            notice("part-unanswered", part=each.wording.rstrip("?")) for each in ranking.unanswered
        ]
        least = MIN_SHARE if ranking.sure else UNSURE_SHARE
        for quote in _brief_quotes(ranking) if brief else choose_quotes(ranking, least=least):
            quote.append_to(answer)
    return answer


def choose_quotes(ranking: Ranking, earlier: Iterable[Quote] = (), least: float = MIN_SHARE) -> list[Quote]:
    """Best first. None repeats another, or one of the `earlier` ones."""
    selection = Selection(list(earlier), ANSWER_CHARACTERS)
    if ranking.question.wants_summary:
        return _summary(ranking, selection, KEY_PASSAGES)
    leaders = _leaders(ranking)
    for left, part in zip(range(len(leaders), 0, -1), leaders, strict=True):
        room = ANSWER_CHARACTERS if len(leaders) == 1 else selection.room // left
        selection.add(part.passages[0], part, room)
    is_highlighted = any(each.highlight for each in selection.quotes) and not ranking.parts
    for ranked, part in _runners_up(ranking, HIGHLIGHTED_SHARE if is_highlighted else least):
        if len(selection.quotes) < MAX_QUOTES:
            selection.add(ranked, part, selection.room)
    return selection.quotes


@dataclass
class Selection:
    earlier: list[Quote]
    room: int  # in characters
    quotes: list[Quote] = field(default_factory=list)

    def add(self, ranked: Ranked, ranking: Ranking, room: int) -> None:
        """In full if that fits, or else in short."""
        is_the_fact = ranking.sure and ranked is ranking.passages[0] and ranking.question.shape == "fact"
        for quote in _extents(ranked, ranking, room):
            if is_the_fact:
                quote.highlight = _highlight(ranked, quote, ranking.question)
            is_rival = ranked is not ranking.passages[0] and any(
                _are_rivals(quote, each, ranking.sure) for each in self.quotes
            )
            if is_rival or self.offer(quote, room):
                return

    def offer(self, quote: Quote, room: int) -> bool:
        """Take it if it says something new. Quotes that touch become one. False if there is no room."""
        if any(_repeats(quote, each) for each in (*self.earlier, *self.quotes)):
            return True
        touched = next((each for each in self.quotes if _touch(each, quote)), None)
        if touched:
            first = min(touched, quote, key=lambda each: each.sentences[0].position)
            sentences = sorted({*touched.sentences, *quote.sentences}, key=lambda each: each.position)
            quote = replace(touched, sentences=sentences, heading=first.heading or touched.heading)
        size = len(quote.markdown) + (-len(touched.markdown) if touched else MARK_CHARACTERS)
        if size > room:
            return False
        self.room -= size
        self.quotes = [quote if each is touched else each for each in self.quotes] + [quote] * (not touched)
        return True


def _extents(ranked: Ranked, ranking: Ranking, room: int) -> Iterator[Quote]:
    """From the longest to the shortest. Markdown's marks take a part of the room that is hard to foresee."""
    is_fact = ranking.sure and ranking.question.shape == "fact" and ranked.passage.is_prose
    if is_fact and ranked.is_one_sentence and not ranked.best_sentence.text.endswith(":"):
        yield shortest_quote(ranked)
    for share in (1, 0.9, 0.7):
        yield full_quote(ranked, ranking.question, int(room * share))
    yield shortest_quote(ranked)
    yield Quote(ranked.source, [ranked.best_sentence])


def _leaders(ranking: Ranking) -> list[Ranking]:
    """Those whose best passage must be quoted: each clause that is answered, or each side and the whole."""
    parts = [part for part in ranking.parts if part.passages and part.question not in ranking.unanswered]
    return parts if ranking.question.clauses and parts else [*parts, ranking]


def _runners_up(ranking: Ranking, least: float) -> list[tuple[Ranked, Ranking]]:
    likely = [
        (each, part)
        for part in _leaders(ranking)
        for each in part.passages
        if each.share >= least and not each.signals["destroys"] and (part.basis != "words" or each.has_words)
    ]
    return sorted(likely, key=lambda pair: -pair[0].share)


def _brief_quotes(ranking: Ranking) -> list[Quote]:
    selection = Selection([], ANSWER_CHARACTERS // 3)
    if ranking.question.wants_summary:
        return _summary(ranking, selection, KEY_PASSAGES // 2)
    for part in _leaders(ranking):
        quote = shortest_quote(part.passages[0])
        quote.highlight = (
            _highlight(part.passages[0], quote, part.question)
            if part.sure and part.question.shape == "fact"
            else ""
        )
        selection.offer(quote, ANSWER_CHARACTERS)
    return selection.quotes


def _summary(ranking: Ranking, selection: Selection, count: int) -> list[Quote]:
    for ranked in ranking.passages[:count]:
        selection.offer(shortest_quote(ranked), selection.room if selection.quotes else 2 * ANSWER_CHARACTERS)
    return sorted(selection.quotes, key=lambda each: (each.source.source.number, each.sentences[0].position))


def _highlight(ranked: Ranked, quote: Quote, question: Question) -> str:
    """The reader's words, with their article or unit, if it is sure of them. With no reader, a sentence."""
    holding = [each for each in quote.sentences if ranked.highlight and ranked.highlight in each.text]
    margin = ranked.signals.get("reader", 0)
    if ("reader" in ranked.signals and margin < SPAN_MARGIN) or question.is_yes_or_no:
        return ""
    if holding:
        unit = r"(?:[ -]\p{L}{2,})?" if ranked.highlight[-1].isdigit() and len(ranked.highlight) < 4 else ""
        words = regex.search(
            rf"(?:\b(?:[Tt]he|an?) )?(?<!\w){regex.escape(ranked.highlight)}{unit}", holding[0].text
        )
        return words[0] if words else ranked.highlight
    is_among_others = ranked.passage.kind in ("prose", "list") and len(quote.sentences) > 1
    return " ".join(ranked.best_sentence.text.split()) if is_among_others and not ranked.highlight else ""


def _are_rivals(first: Quote, second: Quote, is_sure: bool) -> bool:
    """Code from two places on one page is two procedures, of which one may undo the other.

    Passages that only may help are a choice, so there each may stand under its own heading.
    """
    have_code = all(any(isinstance(each.block, Code) for each in q.sentences) for q in (first, second))
    later = max(first, second, key=lambda each: each.sentences[0].position)
    would_mislead = OTHER_WAY.match(later.sentences[0].text) if first.heading is second.heading else is_sure
    return have_code and first.source is second.source and bool(would_mislead)


def _touch(first: Quote, second: Quote) -> bool:
    """Whether they overlap, share a block, or one goes on where the other ends."""
    if first.source is not second.source:
        return False
    first, second = sorted([first, second], key=lambda each: each.sentences[0].position)
    last, following = first.sentences[-1], second.sentences[0]
    return following.position <= last.position + 1 or following.block is last.block


def _repeats(quote: Quote, other: Quote) -> bool:
    if quote.source is other.source and _touch(quote, other):
        return set(other.sentences).issuperset(quote.sentences)
    # Another figure, or another line of code, is news in whatever words it comes.
    new = quote.terms - other.terms
    is_exact = any(isinstance(each.block, Code | Table) for each in quote.sentences)
    if new and (is_exact or any(term[0].isdigit() for term in new)):
        return False
    return len(new) <= (1 - SAME_SHARE) * len(quote.terms)
