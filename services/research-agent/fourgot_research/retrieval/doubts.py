"""What rules out "sure", whatever the fitted chance. These mistakes are too rare to fit, and cost most."""

from fourgot_research.retrieval.candidates import Ranked
from fourgot_research.retrieval.fitted import Signals
from fourgot_research.retrieval.names import has_look_alike

MAX_COST = 1.5  # in the ranker's score, of the question's words that the passage lacks
MIN_ON_PAGE = 0.5  # of the question's words
CLEAR_SHARE = 0.5  # of a procedure, among all passages


def is_about_another(best: Ranked, signals: Signals) -> bool:
    """Whether it may be about another thing of the same kind: the fee to form a firm, not to dissolve one."""
    if signals["lacks name"] or has_look_alike(best.in_context(best.passage.text), best.lacking):
        return True
    if signals.get("reader", 0) > 0:  # it finds an answer, so what is lacking may be there in other words
        return False
    is_off_subject = "reader" in signals and signals["words on page"] < MIN_ON_PAGE
    return is_off_subject or signals.get("cost of lacking words", 0) > MAX_COST


def is_risky_to_run(passages: list[Ranked], signals: Signals) -> bool:
    """Whether the best one has a command that destroys data, or is one of several likely procedures."""
    section = passages[0].passage.section
    together = sum(each.share for each in passages if each.passage.section is section)
    return bool(signals["destroys"] or (signals["code for steps"] and together < CLEAR_SHARE))
