"""What a question asks for: its shape, its words, and its parts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import regex

from fourgot.text.terms import content_words, terms
from fourgot_research.language.detection import language_of
from fourgot_research.retrieval.subjects import PRONOUN, refers_back, subject_of

Shape = Literal["fact", "steps", "list", "summary"]

MAX_CHARACTERS = 400
SIDE_WORDS = 3
MAX_CLAUSES = 3

SUMMARY = regex.compile(
    r"""(?ix) ^\W*(?:(?:what(?:\ is|\ are|['’]?s)|list|give\ me|was\ sind|quels\ sont|cuáles\ son)\ )?
    (?:(?:an?|the|its|die|les|los)\ )? (?:(?:short|brief|quick)\ )?
    (?: summari[sz]e | summary | sum\ (?:\w+\ )?up | tl;?dr | gist | $
      | (?:key|main|most\ important)\ (?:points?|takeaways?|ideas?|findings)
        (?=\W*$ | \ (?:here | (?:of|in|from)\ (?:th(?:is|ese)\b | (?:it|(?:the|my)\ \w+)\W*$)))
      | fasse?\b | zusammenfassung | wichtigsten\ punkte | worum\ geht\ es
      | résum[eé][rz]?(?=\ |$) | points\ (?:clés|principaux) | de\ quoi\ parle
      | resum(?:en|ir|e(?=\ (?:el|la|est\w+)\b)) | puntos\ (?:clave|principales) | de\ qué\ trata
      | (?:what\ (?:do|does)\ )?(?:this|these|it|that|the)?\ ?(?:\w+\ )?(?:say|about)\W*$
        (?<=\b(?:this|these|it|that|pages?|files?|articles?|documents?|pdf|text)\ (?:\w+\ )?\w+\W*)
      | in\ (?:this|the)\ (?:file|document|pdf)\W*$ | was\ steht\ (?:in\ \w+|im)\ \w+\W*$
    )"""
)
# These only refine the choice among good passages, so a language that they lack is still answered.
SHAPES: dict[Shape, regex.Pattern[str]] = {
    "summary": SUMMARY,
    "steps": regex.compile(
        r"""(?ix) \bhow\ (?:to|(?:do|can|should|would|could)\ (?:i|you|we|one))\b
        | \b(?:steps|instructions|tutorial|example)\b | ^(?!wh|how).*\b(?:recipe|rezept|recette|receta)\b
        | \b(?P<step>step|schritt|étape|paso)[ -]\w+[ -](?P=step)\b | \bwalk\ me\ through\b | anleitung\b
        | \bwie\ (?!viel)\w+\ (?:ich|man)\b | ^\W*(?:comment|cómo|como|как)\b | 如何 | 怎么 | 怎样"""
    ),
    "list": regex.compile(
        r"""(?ix) \bwhat\ (?:\w+\ ){0,2}(?:do|will|would)\ (?:i|you|we)\ need\b | ^\W*(?:list|what\ causes)\b
        | \b(?:what|which)\ (?:\w+\ ){0,2}(?:are|were | \w{2,}[^\Wsui]s\ (?:of|have|do|does|can|\w+ed))\b
        | \b(?:ingredients|requirements|(?:dis)?advantages|benefits|drawbacks|downsides|pros|symptoms)\b
        | ^\W*(?:the\ )?(?:best|top)\b | \b(?:tips|ways|ideas|reasons|things\ to|(?:types|kinds)\ of)\b
        | \bwhat(?:['’]?s|\ is|\ (?:should\ go|goes))\ (?:in|into|on)\b
        | \b(?:welche|quel(?:le)?s|cu[áa]les|qui[eé]nes|quais|какие)\b | 哪些
        | \b(?:zutaten|voraussetzungen|(?:vor|nach)teile|tipps)\b
        | \b(?:ingr[eé]diente?s|avantages|ventajas|requisitos)\b"""
    ),
}
ASKS_FOR_FIGURE = regex.compile(
    r"""(?ix) \b(?: how\ (?:many|much|long|old|far|tall|high|big|large|fast|heavy|wide|deep|often)
    | when | (?:what|which)\ (?:year|date|percent\w*) | price|cost|fee|size|max(?:imum)?
    | wann|wie\ (?:viele?|lange?|hoch)|quand|combien|cuándo|cuánt\w+|quando|quant[oa]s?|когда|сколько)\b
    | 多少 | 哪一?年 | 何年 | いつ | 언제"""
)
PREAMBLE = regex.compile(
    r"""(?ix) ^(?:(?:please|(?:can|could)\ you|tell\ me|explain|(?:give|write)(?:\ me)?(?=\ an?\ )
    | an?\ (?:\w+\ )?(?:report|overview)(?:\ (?:on|of))? | everything | about)[ ,]+)+(?=\S)"""
)
URL = regex.compile(r"(?i)(?:https?://|\bwww\.)\S+")
NEXT_CLAUSE = regex.compile(
    r"""(?ix) (?: [?;](?:\ and)? | ,?\ and ) (?:\ also)? [ ]
    (?= (?:wh(?:at|o|en|ere|ich|y)|how)\b
      | (?:is|are|was|were|do|does|did|can|will|should)\ (?:it|they|there|he|she|i|you|we)\b )"""
)
COMPARING = regex.compile(r"(?i)\b(?:(?:the )?differences? between|(?:the )?same|compare|both) ")
COMPARES = regex.compile(
    r"(?i)\b(?:vs\.?|versus|compared? (?:to|with))(?= )"
    r"|(?<=\b(?:differen\w+|compar\w+|both|unterschied)\b.*)\b(?:and|und|from|with)\b"
    r"|\band\b(?=.*\b(?:same|differ\w*|compare|alike|similar)\b)"
    r"|(?<=\b(?:which|who|should|better|more|\w{3,}er)\b.*)\bor\b|\bor\b(?=.* which\b)"
    r"|(?<=\b(?:welche\w*|was|besser|mehr)\b.* )oder(?= )|(?<=\b(?:quel(?:le)?|plus)\b.* )ou(?= )"
    r"|(?<=\b(?:cu[áa]l|m[áa]s|mejor)\b.* )(?-i:o)(?= )"
)


@dataclass(frozen=True)
class Question:
    text: str
    earlier: tuple[str, ...] = ()  # the questions that it follows, the oldest first
    side: str = ""  # of a comparison: the one thing that this part of it is about

    @cached_property
    def wording(self) -> str:
        return PREAMBLE.sub("", " ".join(URL.sub("", self.text).split())[:MAX_CHARACTERS])

    @cached_property
    def shape(self) -> Shape:
        return next((shape for shape, asks in SHAPES.items() if asks.search(self.wording)), "fact")

    @property
    def wants_summary(self) -> bool:
        return self.shape == "summary"

    @cached_property
    def wants_figure(self) -> bool:
        return bool(ASKS_FOR_FIGURE.search(self.wording))

    @property
    def is_yes_or_no(self) -> bool:
        return bool(
            regex.match(r"(?i)(?:is|are|was|were|do|does|did|can|will|should|has|have) ", self.wording)
        )

    @cached_property
    def language(self) -> str | None:
        return language_of(self.wording)

    @cached_property
    def subject(self) -> str:
        """What a follow-up leaves unsaid. Empty for a new question."""
        return subject_of(self.wording, [URL.sub("", each) for each in self.earlier])

    @cached_property
    def standalone(self) -> str:
        """The question as it would be asked with none before it."""
        if self.subject and refers_back(self.wording):
            return PRONOUN.sub(lambda _: self.subject, self.wording, count=1)
        return f"{self.subject}: {self.wording}" if self.subject else self.wording

    @cached_property
    def keywords(self) -> str:
        """The words of `standalone` that carry meaning."""
        text = SUMMARY.sub("", self.standalone) if self.wants_summary else self.standalone
        return " ".join(content_words(text, self.language))

    @cached_property
    def clauses(self) -> "list[Question]":
        """For "how big is A, and who found it", a question and its follow-up. Else none."""
        first, *later = NEXT_CLAUSE.split(self.wording, maxsplit=MAX_CLAUSES - 1)
        clauses = [replace(self, text=first), *(Question(text, (*self.earlier, first)) for text in later)]
        return clauses if later and all(terms(each.wording) for each in clauses) else []

    @cached_property
    def sides(self) -> "list[Question]":
        """For "is A or B bigger", the questions "is A bigger" and "is B bigger". Else none."""
        joint = None if self.side else COMPARES.search(self.wording)
        if joint is None:
            return []
        before, after = (
            COMPARING.sub("", self.wording[: joint.start()]).split(),
            self.wording[joint.end() :].split(),
        )
        left = _name(before[::-1], len(_name(after, SIDE_WORDS)))[::-1]
        right = _name(after, len(left))
        if not (left and right):
            return []
        start, end = before[: -len(left)], after[len(right) :]
        return [
            replace(self, text=COMPARING.sub("", " ".join([*start, *side, *end])), side=" ".join(side))
            for side in (left, right)
        ]


def _name(words: list[str], limit: int) -> list[str]:
    """The first words, as far as they name one thing: to a comma, a stop word or the end of the capitals."""
    name: list[str] = []
    for word in words:
        if not name and not terms(word):
            name.append(word)  # an article
            continue
        is_proper = bool(name) and name[-1][0].isupper()
        is_full = sum(bool(terms(each)) for each in name) >= limit
        if not terms(word) or (word[0].islower() if is_proper else is_full) or (name and word[-1] in ",:"):
            break
        name.append(word)
    return name if terms(" ".join(name)) else []
