"""Which of the chosen engines can take a search, and what to tell the visitor about its filters."""

from dataclasses import dataclass, field

from fourgot.messages.search import EngineReport, Params
from fourgot_search.arrivals import Question
from fourgot_search.catalogue import EngineEntry
from fourgot_search.operators import Operators

STRICT = 2
NO_ENGINE = "No engine is turned on for this search."


@dataclass
class Plan:
    questions: list[Question] = field(default_factory=list)
    left_out: list[EngineReport] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def plan_search(engines: list[EngineEntry], operators: Operators, params: Params) -> Plan:
    plan = Plan(notices=[] if engines else [NO_ENGINE])
    able = [(engine, engine.query(operators, params)) for engine in engines]
    # Undated results would drown the dated ones, but they are better than an empty page.
    dated = any(query.time_range for _, query in able)
    for engine, query in able:
        if params.page > 1 and not engine.info.paging:
            lack = "has no further pages"
        elif dated and not query.time_range:
            lack = f"cannot limit results to the past {params.time_range}"
        elif not query.text:
            lack = "needs some words to search for"
        else:
            plan.questions.append(Question(engine, query, engine.cache_key(query)))
            continue
        plan.left_out.append(EngineReport(engine.id, "unsupported", lack))

    asked = [question.engine.info for question in plan.questions]
    ignored = {
        f"limit results to the past {params.time_range}": asked if params.time_range and not dated else [],
        "filter by language": [info for info in asked if params.language != "all" and not info.language],
        "apply safe search": [info for info in asked if params.safesearch == STRICT and not info.safesearch],
    }
    for what, infos in ignored.items():
        if infos:
            names = ", ".join(info.name for info in infos)
            whose = "its" if len(infos) == 1 else "their"
            plan.notices.append(f"{names} cannot {what}, so {whose} results are unfiltered.")
    return plan
