"""Sentences in which a model says that its sources do not answer."""

import regex

from fourgot.text.terms import terms

SOURCES = (
    r"(?:sources?|documents?|pages?|passages?|texts?|excerpts?|context|information|(?:search )?results"
    r"|articles?|materials?)"
)
THE_SOURCES = (
    rf"(?:(?:the|these|those|my|your|this) )?(?:(?:provided|given|available|above|cited|retrieved) )?"
    rf"{SOURCES}(?: (?:provided|given|available|above|here|(?:that )?(?:I|you|we) \w+))?"
)
TELL = (
    r"(?:\w+ly )?(?:say|said|stat|mention|specif|contain|provid|giv|includ|address|answer|cover|discuss"
    r"|indicat|tell|explain|describ|offer|list|nam|report|identif|ha[sv]|found|detail|reveal|clarif)\w*"
)
NOT = r"(?: not|n[’']t|not)"
FORMS = (
    rf"{THE_SOURCES} (?:(?:do|does|did){NOT} (?:seem to |appear to )?{TELL}|{TELL} no(?:thing)?\b)",
    rf"{THE_SOURCES} (?:(?:is|are) (?:silent|insufficient|not (?:enough|sufficient))|lacks?\b)",
    rf"(?:none of|neither(?: of)?|no|nothing in) {THE_SOURCES} {TELL}",
    rf"I(?: (?:do|did|can|could){NOT}| can[’']t|(?: am|[’']m| was) (?:unable|not able) to) "
    r"(?:find|know|answer|tell|say|determine|see|locate|confirm|have (?:\w+ )?information)",
    r"I (?:found|have|see) no(?:thing)?\b",
    r"there(?: is| are|[’']s) (?:no|not enough|insufficient) (?:\w+ )?(?:information|mention|details?)",
    rf"it(?: is|[’']s) (?:unclear|not (?:clear|stated|specified|possible to \w+)) (?:from|in) {THE_SOURCES}",
    rf".{{0,200}}?(?:{NOT} (?:be )?(?:{TELL}|available|determined|clear)|no (?:information|mention))"
    rf".{{0,80}}? (?:in|by|from) (?:any of )?(?=the|provided){THE_SOURCES}(?=\W*$|,)",
)
REFUSAL = regex.compile(rf"(?i)\W*(?:[^,.]{{0,60}}, )?(?:but )?(?:{'|'.join(FORMS)})")
# The same in other languages, more roughly: their word for the sources, with a denial close by.
FOREIGN_REFUSAL = regex.compile(
    r"(?i)^.{0,30}\b(?:"
    r"quellen (?:\w+ ){0,3}(?:nichts|keine (?:\w+ )?(?:angabe|information|antwort|auskunft|hinweis))"
    r"|quellen (?:sagen|nennen|erwähnen|beantworten|geben|geht) .{0,60}\b(?:nicht|kein)"
    r"|sources (?:\w+ )?(?:ne |n[’'])(?:le )?(?:dis|mention|précis|indiqu|répond|donn|contien|fourniss)"
    r"|(?:fuentes|fontes|fonti) (?:\w+ )?n(?:o|ão|on) (?:lo )?"
    r"(?:di[cz]|men[cz]ion|indic|e?specific|r[ei]spond|cont)"
    r"|источник\w+ (?:нет (?:информации|сведений|данных)|не (?:говор|сказ|указ|содерж|упомин|сообщ)))"
    r"|^.{0,10}(?:来源|资料|文档)中?(?:并|均|都)?(?:没有|未)(?:提|说明|给出|包含)"
)
GOES_ON = regex.compile(r"(?i)[,;] (?:but|though|although|however,?|only that|aber|mais|pero) ")
# A document can itself be the subject, as a constitution or a lease is.
LACKS = regex.compile(
    rf"(?i)\W*(?:no, )?(?:the|this) (?:document|text|page|article) (?:does{NOT} (?:contain|include|have|offer"
    r"|provide(?: for)?)|lacks|(?:has|contains|includes) no) (?:an? |any |the )?"
    r"(?!(?:\w+ ){0,2}(?:information|details?|mention|answer|data|references?|anything|enough|that)\b)(.+)"
)
ASKS_WHETHER = regex.compile(r"(?i)\W*(?:is|are|was|were|do|does|did|has|have|can|could|may|must|will)\b")


def missing_thing(sentence: str, question: str) -> str | None:
    """What a document is said to lack, if that is a claim about it and not a failure to answer."""
    if lacks := LACKS.match(sentence):
        wanted = set(terms(lacks[1]))
        if ASKS_WHETHER.match(question) or 2 * len(wanted.intersection(terms(question))) <= len(wanted):
            return lacks[1]
    return None


def after_refusal(sentence: str) -> str | None:
    """What the sentence goes on to claim, often nothing. None if it is no refusal."""
    refusal = REFUSAL.match(sentence) or FOREIGN_REFUSAL.match(sentence)
    if not refusal:
        return None
    rest = GOES_ON.search(sentence, refusal.end())
    return sentence[rest.end() :] if rest else ""
