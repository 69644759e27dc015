"""A figure of the quality benchmark, and its target."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from tests.harness.support import REFERENCE

DATA = REFERENCE / "data"


class Measure(NamedTuple):
    name: str
    value: float
    cases: int
    at_least: float = 0
    at_most: float = math.inf
    words: float | None = None  # the same figure by words alone, without the local models

    @property
    def is_met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    def beside(self, by_words: "Measure") -> "Measure":
        return self._replace(words=by_words.value)

    def __str__(self) -> str:
        words = "" if self.words is None else f"words alone {_figure(self.words)}"
        target = f">= {self.at_least:.3g}" if self.at_least else f"<= {self.at_most:.3g}"
        verdict = "" if target == "<= inf" else f"{'meets' if self.is_met else 'MISSES'} {target}"
        return f"{self.name:64} {_figure(self.value):>6} of {self.cases:<5} {words:18} {verdict}".rstrip()


def share(name: str, outcomes: Iterable[bool], at_least: float = 0, at_most: float = math.inf) -> Measure:
    counted = list(outcomes)
    return Measure(name, sum(counted) / len(counted), len(counted), at_least, at_most)


def _figure(value: float) -> str:
    return f"{value:.3f}" if value < 10 else f"{value:.0f}"
