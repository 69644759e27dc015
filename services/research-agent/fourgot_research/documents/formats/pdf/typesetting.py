"""What is usual in a document, against which a heading, code or a word's own hyphen is told."""

import re
from collections import Counter
from itertools import pairwise

from fourgot_research.documents.formats.pdf.lines import TextLine

WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
BROKEN = re.compile(r"((?:[^\W\d_]+-)*[^\W\d_]+)[-‐]$")
UNSPACED = re.compile("[\u3000-\u9fff\uff00-\uffef]")


class Typesetting:
    """What the pages so far say about how the document is set."""

    def __init__(self) -> None:
        self._sizes = Counter[float]()  # by letters, as are the next two
        self._bold = Counter[bool]()
        self._monospaced = Counter[bool]()
        self._leadings = Counter[float]()  # in ems
        self._words = Counter[str]()

    def learn(self, lines: list[TextLine]) -> None:
        for line in lines:
            words = WORD.findall(line.text.lower())
            may_be_a_rest, is_broken = line.text[:1].islower(), line.text.endswith(("-", "‐"))
            self._words.update(words[may_be_a_rest : len(words) - is_broken])
            for span in line.spans:
                self._sizes[span.font.size] += len(span.text)
                self._bold[span.font.bold] += len(span.text)
                self._monospaced[span.font.monospaced] += len(span.text)
        for above, line in pairwise(lines):
            if line.text[:1].islower() and 1 <= (gap := (line.baseline - above.baseline) / line.size) < 2.6:
                self._leadings[round(gap, 1)] += 1

    @property
    def size(self) -> float:
        return max(self._sizes, key=self._sizes.__getitem__, default=10)

    @property
    def leading(self) -> float:
        return max(1.25, max(self._leadings, key=self._leadings.__getitem__, default=0))

    def is_code(self, line: TextLine) -> bool:
        is_unusual = self._monospaced[True] < 2 * self._monospaced[False]
        return is_unusual and all(word.font.monospaced for word in line.words)

    def is_bold(self, line: TextLine) -> bool:
        return line.is_bold and self._bold[True] < self._bold[False]

    def joined(self, end: str, start: str) -> str:
        """`end` as it stands before `start` on one line. A hyphen stays if it is the word's own."""
        broken, rest = BROKEN.search(end[-60:]), WORD.match(start)
        if not (broken and rest):
            is_tight = re.search(r"\S[-–—/]$", end[-2:]) or (
                UNSPACED.match(end[-1:]) and UNSPACED.match(start)
            )
            return end if is_tight else f"{end} "
        one, other = broken[1].lower(), rest[0].lower()
        if other in ("and", "or", "und", "oder"):  # "pre- and post-war"
            return f"{end} "
        hyphenated, closed = self._words[f"{one}-{other}"], self._words[one + other]
        are_words = min(len(one), len(other)) > 3 and self._words[one] and self._words[other]
        is_compound = (
            are_words or one in ("self", "non", "well") or (rest[0][0].isupper() and not end.isupper())
        )
        return end if hyphenated > closed or (is_compound and not closed) else end[:-1]
