"""Which of the chosen engines can take a search, and what to tell the visitor about its filters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from fourgot.messages.notices import Notice, notice
from fourgot.messages.plugins import Caller
from fourgot.messages.search import IMAGE_FILTERS, STRICT, EngineReport, Params
from fourgot_search.catalogue.entries import EngineEntry
from fourgot_search.engines import Traits
from fourgot_search.ranking.operators import Operators
from fourgot_search.searches.asking import EngineQuery


@dataclass
class Plan:
    queries: list[EngineQuery] = field(default_factory=list)
    left_out: list[EngineReport] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


class Filter(NamedTuple):
    lack: Notice
    is_in: Callable[[Traits], bool]


def plan_search(engines: list[EngineEntry], operators: Operators, params: Params, caller: Caller) -> Plan:
    plan = Plan(notices=[] if engines else [notice("no-engine-is-on")])
    for engine in engines:
        query = engine.query(operators, params, caller)
        if params.safesearch == STRICT and not (engine.info.safesearch or engine.family_friendly):
            lack = notice("has-no-safe-search")
        elif params.page > 1 and not engine.info.paging:
            lack = notice("has-no-further-pages")
        elif not query.text:
            lack = notice("needs-words-to-search-for")
        else:
            plan.queries.append(EngineQuery(engine, query, engine.cache_key(query)))
            continue
        plan.left_out.append(EngineReport(engine.id, "unsupported", lack))

    # Unfiltered results would drown the filtered ones, but they are better than an empty page.
    for lack, is_in in _filters(params):
        if any(is_in(engine.spec.traits) for engine in engines):
            unable = [asked for asked in plan.queries if not is_in(asked.engine.spec.traits)]
            plan.left_out += [EngineReport(asked.engine.id, "unsupported", lack) for asked in unable]
            plan.queries = [asked for asked in plan.queries if is_in(asked.engine.spec.traits)]
        else:
            plan.notices += _unfiltered(plan.queries, lack)
    if params.language != "all":
        unable = [asked for asked in plan.queries if not asked.engine.info.language]
        plan.notices += _unfiltered(unable, notice("has-no-language-filter"))
    return plan


def _filters(params: Params) -> Iterator[Filter]:
    if params.time_range:
        yield Filter(notice("has-no-such-date-filter"), lambda its: params.time_range in its.time_ranges)
    if params.since or params.until:
        yield Filter(notice("has-no-such-date-filter"), lambda its: its.date_range or its.dated)
    if wanted := {name for name in IMAGE_FILTERS if getattr(params, name)}:
        yield Filter(notice("has-no-such-picture-filter"), lambda its: wanted.issubset(its.image_filters))


def _unfiltered(queries: list[EngineQuery], lack: Notice) -> list[Notice]:
    names = ", ".join(asked.engine.info.name for asked in queries)
    return [notice("results-are-unfiltered", engines=names, lack=lack)] if names else []
