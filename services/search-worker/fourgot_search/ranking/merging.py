"""Merging the engines' lists into one, by reciprocal rank fusion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import asdict

from fourgot.messages.search import Category, Hit, Result, SiteRule
from fourgot.web import urls
from fourgot.web.sites import Sites
from fourgot_search.ranking.operators import Operators

# The larger this is, the more that agreement between engines counts against one engine's top place.
RANK_OFFSET = 10
FACTORS: dict[SiteRule | None, float] = {"raise": 3, "lower": 0.2}
FULL_SNIPPET = 160  # characters; a longer one is no better


@dataclass(frozen=True, order=True)
class Voter:
    engine: str
    category: Category
    weight: float
    index: str
    private: bool = False


class Vote(NamedTuple):
    worth: float
    voter: Voter
    position: int
    result: Result


class SiteRules:
    def __init__(self, rules: Mapping[str, SiteRule]) -> None:
        """The keys are patterns from `site_pattern`."""
        self._rules = rules
        self._sites = Sites(rules)

    @property
    def pinned(self) -> list[str]:
        return sorted(site for site, rule in self._rules.items() if rule == "pin")

    def of(self, url: str) -> SiteRule | None:
        site = self._sites.match(url)
        return self._rules[site] if site else None


def page_of(result: Result, category: Category) -> str:
    """The same for results that are one. A web page can hold many pictures."""
    return urls.identity(result.image or result.url if category == "images" else result.url)


class Merger:
    """Takes batches as they come, and hands out each page once."""

    def __init__(
        self,
        operators: Operators,
        instance_rules: SiteRules,
        visitors_rules: SiteRules,
    ) -> None:
        self._operators = operators
        self._instance_rules = instance_rules
        self._visitors_rules = visitors_rules
        self._waiting: dict[str, dict[str, Vote]] = {}  # by page, then by engine
        self._taken: set[str] = set()
        self.filtered = 0  # pages that the query's operators left out

    def add(self, voter: Voter, results: Sequence[Result]) -> None:
        for position, result in enumerate(results, 1):
            page = page_of(result, voter.category)
            if page not in self._taken:
                vote = Vote(voter.weight / (RANK_OFFSET + position), voter, position, result)
                self._waiting.setdefault(page, {}).setdefault(voter.engine, vote)

    def take(self) -> tuple[list[Hit], int]:
        """The pages not yet handed out, best first, and how many more the visitor's rules hid."""
        tiered, blocked = [], 0
        for by_engine in self._waiting.values():
            # Sorted, so that nothing depends on which engine was quickest.
            votes = sorted(by_engine.values(), key=itemgetter(0, 1), reverse=True)
            if not all(self._operators.admit(vote.result) for vote in votes):
                self.filtered += 1
                continue
            hit = _fuse(votes, self._operators)
            instance_rule = self._instance_rules.of(hit.result.url)
            if instance_rule == "block":
                continue
            hit.rule = self._visitors_rules.of(hit.result.url) or instance_rule
            if hit.rule == "block":
                blocked += 1
                continue
            hit.score *= FACTORS.get(hit.rule, 1)
            tiered.append(((hit.rule == "pin", self._operators.phrases_in(hit.result)), hit))
        self._taken.update(self._waiting)
        self._waiting.clear()
        return _ranked(tiered), blocked


def _fuse(votes: list[Vote], operators: Operators) -> Hit:
    # A page that the web knows too is told in the web's words, so that it holds nothing private.
    public = [vote for vote in votes if not vote.voter.private]
    best_by_index: dict[str, float] = {}
    for vote in votes:
        best_by_index.setdefault(vote.voter.index, vote.worth)
    return Hit(
        result=_best_of([vote.result for vote in public or votes], operators),
        category=votes[0].voter.category,
        engines=[vote.voter.engine for vote in votes],
        positions=[vote.position for vote in votes],
        score=sum(best_by_index.values()),
        private=not public,
    )


def _best_of(versions: list[Result], operators: Operators) -> Result:
    """One result from several engines' versions of it. Among equals, the earlier version wins."""
    if versions.count(versions[0]) == len(versions):
        return versions[0]
    fields = {name: value for one in reversed(versions) for name, value in asdict(one).items() if value}

    def quoted(text: str) -> int:
        return operators.phrases_in(Result("", text))

    fields["url"] = min(
        (one.url for one in versions), key=lambda url: (not url.startswith("https"), len(url))
    )
    fields["title"] = max(
        (one.title for one in versions), key=lambda title: (quoted(title), not title.endswith(("…", "...")))
    )
    fields["snippet"] = max(
        (one.snippet for one in versions),
        key=lambda snippet: (quoted(snippet), min(len(snippet), FULL_SNIPPET)),
    )
    return Result(**fields)


def _ranked(tiered: list[tuple[tuple[bool, int], Hit]]) -> list[Hit]:
    """Pinned sites, then quoted phrases, then the rest. Each tier's scores lie above the next one's."""
    step = max((hit.score for _, hit in tiered), default=0)
    heights = {tier: height for height, tier in enumerate(sorted({tier for tier, _ in tiered}))}
    for tier, hit in tiered:
        hit.score += step * heights[tier]
    return sorted((hit for _, hit in tiered), key=lambda hit: (-hit.score, hit.result.url))
