"""Commands that destroy data. People run what an answer shows, and the ranker cannot tell these apart."""

import regex

from fourgot.documents import Code
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import Passage
from fourgot_research.retrieval.question import Question

DESTROYS = regex.compile(
    r"""(?ix) --(?:hard|force|purge)\b | \brm\ +-\w*[rf] | \bgit\ +(?:clean|push)\b.*\ -\w*f | \bmkfs\b
    | \bdd\ .*\bof=/dev/ | \b(?:drop|truncate)\ +(?:table|database|schema)\b"""
)
ASKS_TO_DESTROY = regex.compile(
    r"""(?ix) (?<!(?:\b(?:without|not|never|dont|ohne|sans|sin)|n['’]t)\ (?:\S+\ ){0,3})
    \b(?: delet|remov|discard|drop|truncat|eras|wip[ei]|purg|forc|hard\b|format|permanent|overwrit
    | clean|uninstall|throw|rid\b|rm\b|dd\b|mkfs|lösch|entfern|supprim|effac|borr|elimin )"""
)


def unasked_for(question: Question, source: IndexedSource) -> list[int]:
    """The positions of such commands, unless the question asks for one."""
    if ASKS_TO_DESTROY.search(question.standalone):
        return []
    return [e.position for e in source.sentences if isinstance(e.block, Code) and DESTROYS.search(e.text)]


def leads_to(passage: Passage, positions: list[int]) -> bool:
    """Whether it has one of them or, having no code itself, stands beside one."""
    has_code = any(isinstance(each.block, Code) for each in passage.sentences)
    around = passage.whole if has_code else passage.section.own or passage.whole
    return any(around[0].position <= each <= around[-1].position for each in positions)
