"""Text in the styles that change its meaning, as office files and PDF have it."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from fourgot.documents import Inline
from fourgot.documents.inline import Run, compose
from fourgot_research.documents.formats.html.inline import absolute
from fourgot_research.documents.formats.notation import subscript, superscript

Position = Literal["normal", "raised", "lowered"]


class Styled(NamedTuple):
    text: str
    url: str = ""
    struck: bool = False
    position: Position = "normal"


def inline_of(pieces: Iterable[Styled]) -> Inline:
    """Editors split a word into pieces at will, so those in one style are joined first."""
    joined = [
        Styled("".join(piece.text for piece in alike), *style)
        for style, alike in groupby((piece for piece in pieces if piece.text), key=lambda piece: piece[1:])
    ]
    texts = ["", *(piece.text for piece in joined), ""]
    runs = []
    for piece, before, after in zip(joined, texts, texts[2:], strict=False):
        text = piece.text
        if piece.position != "normal" and (core := text.strip()):
            written = (superscript if piece.position == "raised" else subscript)(core, before, after)
            text = text.replace(core, written)
        runs.append(Run(text, piece.url and absolute("", piece.url), piece.struck))
    return compose(runs)
