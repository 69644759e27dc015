"""Finding the formulas in an answer's Markdown, to show them in another form."""

import re
from collections.abc import Callable

from fourgot.research.markdown import FORMULA

CODE = re.compile(r"(?<![`~\\])(`+|~{3,})(?![`~]).*?(?<!`)\1(?!`)", re.DOTALL)


def sub_formulas(replacement: Callable[[re.Match[str]], str], markdown: str) -> str:
    """Replace each match of FORMULA that is not in code."""
    pieces, position = [], 0
    for code in CODE.finditer(markdown):
        pieces += [FORMULA.sub(replacement, markdown[position : code.start()]), code[0]]
        position = code.end()
    return "".join([*pieces, FORMULA.sub(replacement, markdown[position:])])
