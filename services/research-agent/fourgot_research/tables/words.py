"""A question's words, and which of them have found their place in a query."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fourgot.text.terms import stem, stop_words
from fourgot.text.words import fold
from fourgot_research.language.detection import language_of
from fourgot_research.tables import vocabulary as known
from fourgot_research.tables.cells import LANGUAGES, months

MAX_WORDS = 40
MAX_SPAN_WORDS = 8
WORD = re.compile(r"(?:(?<!\S)-)?\d+(?:[-/.,]\d+)*(?:st|nd|rd|th)?(?![^\W_])|[^\W_]+|[<>]=?")


@dataclass
class QuestionWord:
    text: str
    folded: str
    stem: str
    is_placed: bool = False


def asks_for_figure(question: str) -> bool:
    words = WORD.findall(fold(question))
    if len(words) > MAX_WORDS:
        return False
    text = known.LOOK_ALIKES.sub("", " ".join(words))
    return any(each.search(text) for each in known.OPERATIONS.values())


class Words(list[QuestionWord]):
    def __init__(self, question: str) -> None:
        language = language_of(question)
        self.language = language if language and language in LANGUAGES else "en"
        self._common = stop_words("en") | stop_words(self.language) | known.FILLERS
        super().__init__(map(self._word, WORD.findall(re.sub("n['’]t", " not", question))))

    def free_spans(self) -> Iterator[tuple[int, int]]:
        """The longest first. Each is yielded only if none of its words has been placed by then."""
        for length in range(MAX_SPAN_WORDS, 0, -1):
            for start in range(len(self) - length + 1):
                if not any(word.is_placed for word in self[start : start + length]):
                    yield start, start + length

    def spans_of(self, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
        return [span for span in self.free_spans() if pattern.fullmatch(self.folded(*span))]

    def place(self, start: int, end: int) -> None:
        for word in self[max(0, start) : end]:
            word.is_placed = True

    def place_all(self, pattern: re.Pattern[str]) -> bool:
        spans = self.spans_of(pattern)
        for span in spans:
            self.place(*span)
        return bool(spans)

    def folded(self, start: int = 0, end: int | None = None) -> str:
        return " ".join(word.folded for word in self[max(0, start) : end])

    def written(self, start: int, end: int) -> str:
        return " ".join(word.text for word in self[start:end])

    def is_idle(self, word: QuestionWord) -> bool:
        """Whether the figure is the same without it."""
        is_common = word.folded in self._common or word.folded.removesuffix("s") in known.FILLERS
        return is_common and word.folded not in known.MEANINGFUL and not word.text[0].isdigit()

    def unknown(self) -> list[QuestionWord]:
        return [word for word in self if not (word.is_placed or self.is_idle(word))]

    def stems(self, text: str) -> list[str]:
        return [self._word(word).stem for word in WORD.findall(text)]

    def _word(self, text: str) -> QuestionWord:
        month = months().get(fold(text))  # so that "March" finds a column "Mar"
        return QuestionWord(text, fold(text), f"month {month}" if month else stem(text, self.language))
