"""What a word means, from Wiktionary: "define ephemeral", "what does ad hoc mean"."""

import re
from urllib.parse import quote

from msgspec import Struct, json
from selectolax.lexbor import LexborHTMLParser

from fourgot.messages.notices import notice
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.engines import Request, Response, UpstreamError
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._upstream import Upstream

SITE = "https://en.wiktionary.org"  # the only edition that serves definitions, for words of any language
SENSES = 2  # of each part of speech
MAX_SENSES = 5
MAX_CHARACTERS = 300

WORD = r"(?:the word )?[\"']?([^\W\d_][\w'-]{0,39}?(?: [^\W\d_][\w'-]{0,39}?){0,2})[\"']?"
QUESTIONS = (
    re.compile(
        r"(?:define:? ?(?<=[: ])|(?:definition|meaning)(?::| of| for)? |meant by )"
        rf"(?:an? (?!priori|posteriori|cappella|la ))?{WORD}\.?"
    ),
    re.compile(rf"what (?:does |do )?{WORD} means?"),
    re.compile(rf"{WORD} (?:definition|meaning|define)(?: in english)?"),
)
# These make a phrase with "definition" or "meaning".
NOT_A_WORD = {"high", "standard", "ultra high", "muscle", "double", "hidden"}


class Sense(Struct):
    definition: str  # HTML


class Usage(Struct, rename="camel"):
    part_of_speech: str = ""
    language: str = ""
    definitions: list[Sense] = []


def recognise(query: Query) -> str | None:
    for question in QUESTIONS:
        if asked := question.fullmatch(query.text):
            return None if asked.start(1) == 0 and asked[1] in NOT_A_WORD else asked[1]
    return None


async def answer(word: str, params: Params, upstream: Upstream) -> InstantAnswer | None:
    try:
        return await _look_up(word, params, upstream)
    except UpstreamError as error:
        if error.outcome != "empty":
            raise
    return await _look_up(word.title(), params, upstream)  # names, and German nouns


async def _look_up(word: str, params: Params, upstream: Upstream) -> InstantAnswer | None:
    path = quote(word.replace(" ", "_"), safe="")
    by_language = await upstream.read(Request(f"{SITE}/api/rest_v1/page/definition/{path}"), _parse)
    languages = (params.language.partition("-")[0], "en", *by_language)
    usages = next(filter(None, map(by_language.get, languages)), [])
    senses = [
        (usage.part_of_speech, text)
        for usage in usages
        for text in [*filter(None, map(_plain, usage.definitions))][:SENSES]
    ]
    if not senses:
        return None
    (part_of_speech, text), *others = senses[:MAX_SENSES]
    kind = f"{usages[0].language.replace('English', '')} {part_of_speech.lower()}".strip()
    return InstantAnswer(
        "definitions",
        text,
        title=f"{word} ({kind})" if kind else word,
        remarks=(notice("from-wiktionary"),),
        url=f"{SITE}/wiki/{path}",
        facts=tuple(others),
    )


def _parse(response: Response) -> dict[str, list[Usage]]:
    return json.decode(response.text, type=dict[str, list[Usage]])


def _plain(sense: Sense) -> str:
    tree = LexborHTMLParser(sense.definition)
    tree.strip_tags(["style", "script", "ol", "ul", "dl"])  # lists hold narrower senses and examples
    text = " ".join(tree.text().split())
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS].rpartition(" ")[0] + " …"


ORACLE = Oracle(recognise, answer, network="always", upstream="wikimedia", translated=True)
