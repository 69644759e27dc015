"""How much is quoted around a passage: a sentence for a fact, every step, the whole list."""

from itertools import accumulate, islice

import regex

from fourgot_research.language.sentences import Sentence
from fourgot_research.language.words import terms
from fourgot_research.quotes.quote import Quote
from fourgot_research.retrieval.blocks import Block
from fourgot_research.retrieval.old.passages import SECTION_NUMBER, lead_of, sentences_of
from fourgot_research.retrieval.questions import Question, Shape
from fourgot_research.retrieval.ranking import Ranked

MAX_SENTENCES = 3
SENTENCE_MARGIN = 3.0  # how far below a passage's best sentence another may score
COMPLETE_SCORE = 0.7  # by words; a sentence with less may only set the scene for the next
WHOLE_LOSS = 0.5  # if its best sentence scores this much lower, the passage is quoted whole

SHORT_LIST = 300  # characters; it is quoted whole, even for a fact
LIST_CHARACTERS = 1500  # of a longer list, each item's first sentence is quoted
BLOCK_CHARACTERS = 4000
BLOCK_SENTENCES = 200
CODE_CHARACTERS = 700
STEPS_CHARACTERS = 1400
SECTION_CHARACTERS: dict[Shape, int] = {"fact": 400, "steps": 1200, "list": 1200}

NOT_VERBS = """About After Although And At Because Before But By During Even For From How If In Like Note Of
On Over See Since So That Though To Under Unlike Until What When Where While Why With Without"""
# A number, a word of sequence, or what looks like a verb with its object: "Peel and cube the pears".
INSTRUCTION = regex.compile(
    r"""(?x) \d{1,2}[.)] | (?:Step|First|Then|Next|Now|Once|Finally|Schritt|Dann|Danach|Anschließend)\b
    | (?!\L<others>\b) \p{Lu}\p{Ll}+(?<![^s]s|\w\w\wing|[^e]ed|ly) (?:\ and\ \w+)?
      \ (?:the|an?|your|it|them|in|into|with|until|together|up|all|each|\d+)\b""",
    others=NOT_VERBS.split(),
)


def shortest_quote(ranked: Ranked) -> Quote:
    passage, block = ranked.passage, ranked.passage.block
    quote = Quote(ranked.document, ranked.best_sentence)
    if block.kind in ("paragraph", "definition", "list"):
        quote.add(block, _best_sentences(ranked))
        if block.is_prose and block.lead and quote.sentences[0].start == block.start:
            quote.add(block.lead, passage.lead)
    else:
        quote.add(block, [*filter(None, [passage.header]), *passage.sentences])
    if block.kind == "code" or (block.kind == "list" and len(block.text) <= SHORT_LIST):
        _add_block(quote, block)
    return quote


def shaped_quote(ranked: Ranked, question: Question) -> Quote:
    """With as much of what surrounds it as the question calls for."""
    quote, block, shape = shortest_quote(ranked), ranked.passage.block, question.shape
    is_heading_asked = any(_asks_for(question, each) for each in block.headings[-1:])
    if block.is_prose:
        quote.add(block, ranked.passage.sentences if shape != "fact" else [])
    else:
        is_asked = is_heading_asked or any(_asks_for(question, each.text) for each in lead_of(block)[-1:])
        is_asked &= len(block.text) <= BLOCK_CHARACTERS and not question.wants_figure
        if shape == "list" or (block.kind != "table" and (shape == "steps" or is_asked)):
            _add_block(quote, block)
    if block.next and _leads_on(quote, block, shape):
        _add_block(quote, block.next)
    if shape == "steps":
        _add_steps(quote)
    if is_heading_asked:
        _add_section(quote, block, SECTION_CHARACTERS[shape])
    return quote


def heading_for(quote: Quote, question: Question) -> str:
    """The one above the quote, if nothing else introduces the quote, or if it bears on the question."""
    first = quote.blocks[0]
    if not first.headings or first.kind == "definition" or first.is_title:
        return ""
    heading = SECTION_NUMBER.sub("", first.headings[-1])
    words = set(terms(heading))
    has_figure = question.wants_figure and any(term[0].isdigit() for term in words - quote.terms)
    leans_on_it = first.previous is None or not words.isdisjoint(question.weights)
    is_news = heading not in quote.document.source.title and not words <= quote.terms
    is_shown = has_figure or not first.is_prose or (leans_on_it and is_news)
    return heading if is_shown and not heading.endswith(".") else ""


def _asks_for(question: Question, label: str) -> bool:
    """Whether a heading, or the line above a list, says much the same as the question."""
    words = set(terms(label))
    shared = words.intersection(question.weights)
    return bool(shared) and 2 * len(shared) >= max(len(words), len(question.terms))


def _best_sentences(ranked: Ranked) -> list[Sentence]:
    """From the best to its close rivals. A sentence that refers back comes with the one before it."""
    sentences, scores = ranked.passage.sentences, ranked.sentence_scores
    if ranked.loss > WHOLE_LOSS:
        return sentences
    best, *rivals = sorted(range(len(sentences)), key=lambda at: -scores[at])[:MAX_SENTENCES]
    kept = {best, *(at for at in rivals if scores[at] >= scores[best] - SENTENCE_MARGIN)}
    if best and sentences[best].refers_back:
        kept.add(best - 1)
    is_complete = ranked.match.sentence_scores[best] >= COMPLETE_SCORE
    if best + 1 < len(sentences) and (not is_complete or sentences[best + 1].refers_back):
        kept.add(best + 1)
    return sentences[min(kept) : max(kept) + 1]


def _leads_on(quote: Quote, block: Block, shape: Shape) -> bool:
    """Whether what is quoted of the block is unfinished without the next one."""
    if quote.parts[block][-1].end < block.end or block.next is None:
        return False
    return block.announces or (block.is_prose and shape != "fact" and block.next.kind in ("list", "code"))


def _add_block(quote: Quote, block: Block) -> None:
    """All of it or, of a long one, the gist. It comes with the line that introduces it."""
    limit = CODE_CHARACTERS if block.kind == "code" else BLOCK_CHARACTERS
    sentences = list(islice(sentences_of(block), BLOCK_SENTENCES))
    if block.kind in ("list", "outline") and sum(len(each.text) for each in sentences) > LIST_CHARACTERS:
        sentences = [each for each in sentences if block.starts_item(each)]
    if block.kind == "code" and len(block.text) > limit and block in quote.parts:
        sentences = []
    lengths = accumulate(len(each.text) for each in sentences)
    quote.add(block, [each for each, length in zip(sentences, lengths, strict=True) if length <= limit])
    if block.lead and not block.is_prose:
        lead = lead_of(block)
        quote.add(block.lead, lead[-2:] if lead and lead[-1].refers_back else lead[-1:])


def _add_section(quote: Quote, block: Block, limit: int) -> None:
    """All that stands under the block's heading, if it is short."""
    while block.previous and not block.previous.is_title:
        block = block.previous
    section = [block]
    while section[-1].next and not section[-1].next.is_title and section[-1].end - block.start <= limit:
        section.append(section[-1].next)
    if section[-1].end - block.start <= limit:
        for each in section:
            _add_block(quote, each)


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
    if block.kind == "code":
        return block.lead is None or _is_step(block.lead)
    if block.kind == "list" and block.lead and _is_step(block.lead):
        return True
    return any(INSTRUCTION.match(each.text) for each in islice(sentences_of(block), 4))
