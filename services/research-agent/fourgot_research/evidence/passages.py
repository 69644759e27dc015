"""What of the sources the model is shown."""

from itertools import zip_longest

from fourgot_research.evidence.documents import Document
from fourgot_research.evidence.ranking import rank

GAP = "\n…\n"


def choose_passages(question: str, documents: list[Document], max_characters: int) -> list[Document]:
    """The documents, in order, cut down to the passages that bear on the question. Some may drop out."""
    if sum(len(document.text) for document in documents) <= max_characters:
        return documents
    chosen: dict[Document, set[int]] = {document: set() for document in documents}
    said = set()
    room = max_characters
    for document, position in _by_priority(question, documents):
        sentence = document.sentences[position]
        cost = _cost(document, position, chosen[document])
        # Sites copy each other, but a line of code or a table's cell may well come twice.
        if position not in chosen[document] and cost <= room and sentence.text not in said:
            chosen[document].add(position)
            room -= cost
            if len(sentence.terms) > 5:
                said.add(sentence.text)
    return [Document(document.source, _join(document, kept)) for document, kept in chosen.items() if kept]


def _by_priority(question: str, documents: list[Document]) -> list[tuple[Document, int]]:
    """The best sentence of each source, then each good one with its neighbours, then the pages' openings."""
    ranked = [(entry.document, entry.position) for entry in rank(question, documents)]
    best: dict[Document, int] = {}
    for document, position in ranked:
        best.setdefault(document, position)
    surrounded = [
        (document, near)
        for document, position in ranked
        for near in (position, position + 1, position - 1)
        if 0 <= near < len(document.sentences)
    ]
    from_the_top = zip_longest(*([(each, at) for at in range(len(each.sentences))] for each in documents))
    return [*ranked[:3], *best.items(), *surrounded, *(pair for row in from_the_top for pair in row if pair)]


def _cost(document: Document, position: int, kept: set[int]) -> int:
    """By how much the joined text grows, or a little more."""
    joined = (position - 1 in kept) + (position + 1 in kept)
    return len(_with_lead(document, position)) + len(GAP) * (1 - joined)


def _with_lead(document: Document, position: int) -> str:
    """The sentence with the line break, indentation and bullet before it."""
    start = document.sentences[position - 1].end if position else 0
    return document.text[start : document.sentences[position].end]


def _join(document: Document, kept: set[int]) -> str:
    pieces = (
        _with_lead(document, at) if at - 1 in kept else GAP + _with_lead(document, at).lstrip()
        for at in sorted(kept)
    )
    return "".join(pieces).removeprefix(GAP)
