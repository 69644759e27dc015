"""What of the sources a language model is shown."""

from collections.abc import Iterator
from itertools import islice, zip_longest

from fourgot_research.language.sentences import Sentence
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.old.passages import Passage
from fourgot_research.retrieval.ranking import Ranking

GAP = "\n…\n"
MAX_MARKUP = 200  # characters between two sentences that are neighbours
OPENING_PASSAGES = 30


def select_passages(ranking: Ranking, documents: list[Document], max_characters: int) -> list[Document]:
    """The documents, in order, cut down to the passages that bear on the question. Some may drop out."""
    if sum(len(document.text) for document in documents) <= max_characters:
        return documents
    chosen: dict[Document, set[Sentence]] = {document: set() for document in documents}
    sizes = dict.fromkeys(documents, 0)
    said: set[str] = set()
    for document, sentences in _by_priority(ranking, documents):
        # Sites copy each other, but a line of code or a table's header may well come twice.
        new = [each for each in sentences if each.text not in said]
        room = max_characters - sum(sizes.values())
        if document not in chosen or sum(len(each.text) for each in set(new) - chosen[document]) > room:
            continue
        size = len(_join(document, chosen[document].union(new)))
        if size - sizes[document] <= room:
            chosen[document].update(new)
            sizes[document] = size
            said.update(each.text for each in new if len(each.terms) > 5)
    return [Document(document.source, _join(document, kept)) for document, kept in chosen.items() if kept]


def _by_priority(ranking: Ranking, documents: list[Document]) -> Iterator[tuple[Document, list[Sentence]]]:
    """The best sentence of each source, then each good passage whole, then the pages' openings."""
    in_turn = zip_longest(*(each.passages for each in (*ranking.parts, ranking)))
    ranked = [each for row in in_turn for each in row if each]
    best = {each.document: each for each in reversed(ranked)}
    for each in [*ranked[:2], *(each for each in ranked if best[each.document] is each)]:
        yield each.document, [*filter(None, [each.passage.header]), each.best_sentence]
    for each in ranked:
        sentences = each.passage.sentences
        at = sentences.index(each.best_sentence)
        yield each.document, [*filter(None, [each.passage.header]), *sentences[max(0, at - 1) : at + 2]]
        yield each.document, _whole(each.passage)
    for document in documents:
        yield from ((document, _whole(passage)) for passage in islice(document.passages(), OPENING_PASSAGES))


def _whole(passage: Passage) -> list[Sentence]:
    return [*passage.lead, *filter(None, [passage.header]), *passage.sentences]


def _join(document: Document, kept: set[Sentence]) -> str:
    """Neighbours keep the line breaks, bullets and fences between them."""
    text, pieces, end = document.text, [], None
    for sentence in sorted(kept, key=lambda each: each.start):
        if end is not None:
            between = text[end : min(sentence.start, end + MAX_MARKUP)]
            pieces.append(GAP if len(between) == MAX_MARKUP or any(map(str.isalnum, between)) else between)
        pieces.append(sentence.text)
        end = sentence.end
    return "".join(pieces)
