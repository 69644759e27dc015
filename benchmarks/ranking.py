"""Ranking quality on TREC Robust 2003: python -m benchmarks.ranking

Each panel is five real retrieval runs, which stand in for five engines. NIST judged the documents.
"""

import json
from collections import defaultdict
from collections.abc import Callable
from math import log2
from statistics import mean

from fourgot.messages.search import Result
from fourgot_search.ranking.merging import Merger, SiteRules, Voter
from fourgot_search.ranking.operators import Operators
from tests.harness import reference

DEPTH = 10

Ranking = list[str]


def fourgot(runs: list[Ranking]) -> Ranking:
    merger = Merger(Operators("topic"), SiteRules({}), SiteRules({}))
    for number, run in enumerate(runs):
        results = [Result(f"https://trec.example/{document}", document) for document in run]
        merger.add(Voter(f"run{number}", "general", 1, f"run{number}"), results)
    return [hit.result.title for hit in merger.take()[0]]


def searxng_formula(runs: list[Ranking]) -> Ranking:
    """The number of engines that found a page, times the sum of its reciprocal positions."""
    positions = defaultdict(list)
    for run in runs:
        for position, document in enumerate(run, 1):
            positions[document].append(position)
    return sorted(positions, key=lambda found: -sum(len(positions[found]) / at for at in positions[found]))


def ndcg(ranking: Ranking, grades: dict[str, int]) -> float:
    def gain(found: list[int]) -> float:
        return sum(grade / log2(position + 1) for position, grade in enumerate(found[:DEPTH], 1))

    return gain([grades.get(document, 0) for document in ranking]) / gain(
        sorted(grades.values(), reverse=True)
    )


def mean_ndcg(merge: Callable[[list[Ranking]], Ranking]) -> float:
    data = json.loads(reference("data/ranking/robust03.json").read_text())
    return mean(
        ndcg(merge([data["runs"][run][topic] for run in panel]), grades)
        for panel in data["panels"]
        for topic, grades in data["relevant"].items()
    )


def main() -> None:
    print(f"Mean nDCG@{DEPTH}")
    for name, merge in (("SearXNG's formula", searxng_formula), ("4got", fourgot)):
        print(f"{name:20}{mean_ndcg(merge):.4f}")


if __name__ == "__main__":
    main()
