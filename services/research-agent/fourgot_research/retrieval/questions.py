"""What a question asks for: its shape, its subject, and its parts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import regex

from fourgot_research.language.words import NAME, terms
from fourgot_research.retrieval.synonyms import FILLERS, PHRASES

Shape = Literal["fact", "steps", "list", "summary"]

MAX_TERMS = 32
MAX_CHARACTERS = 400
SLIGHT_WEIGHT = 0.35  # of a filler, and of a word that only the earlier question has
SIDE_WORDS = 3
MAX_CLAUSES = 3
MAX_INITIALS = 3

# These only refine the choice among good passages, so a language that they lack is still answered.
SHAPES: dict[Shape, regex.Pattern[str]] = {
    "summary": regex.compile(
        r"""(?ix) ^\W*(?:(?:an?|the)\ )?
        (?: summari[sz]e | summary | sum\ up | tl;?dr | key\ points | fasse | résume[rz]? | $
          | what(?:\ is|\ are|['’]s)\ (?:this|these|it|the)(?:\ (?:page|file|article|document)s?)?\ about\W*$
        )"""
    ),
    "steps": regex.compile(
        r"""(?ix) \bhow\ (?:to|(?:do|can|should|would|could)\ (?:i|you|we|one))\b
        | \b(?:steps|instructions|tutorial|example)\b | ^(?!wh|how).*\brecipe\b
        | \bwie\ (?!viel)\w+\ (?:ich|man)\b | ^\W*(?:comment|cómo|como|как)\b | 如何 | 怎么 | 怎样"""
    ),
    "list": regex.compile(
        r"""(?ix) \bwhat\ (?:\w+\ ){0,2}(?:do|will|would)\ (?:i|you|we)\ need\b | ^\W*list\b
        | \b(?:what|which)\ (?:\w+\ ){0,2}(?:are|were | \w{2,}[^\Wsui]s\ (?:of|have|do|does|can|\w+ed))\b
        | \b(?:ingredients|requirements|(?:dis)?advantages|benefits|drawbacks|downsides|pros|symptoms)\b
        | ^\W*(?:the\ )?(?:best|top)\b | \b(?:tips|ways|ideas|reasons|things\ to|(?:types|kinds)\ of)\b
        | \b(?:welche|quel(?:le)?s|cuáles|quais|какие)\b | 哪些"""
    ),
}
HOW_MUCH = regex.compile(r"(?i)\bhow (?:many|much|long|old|far|tall|high|big|large|fast|heavy|wide|deep)\b")
ASKS_FOR_FIGURE = regex.compile(
    r"""(?ix) \b(?:when | (?:what|which)\ (?:year|date|percent\w*) | price|cost|size|max(?:imum)?
    | (?:bigg|larg|long|tall|fast|cheap)e(?:r|st)
    | wann|wie\ viele?|quand|combien|cuándo|cuánt\w+|quando|quant[oa]s?|когда|сколько)\b
    | 多少 | 哪一?年 | 何年 | いつ | 언제"""
)
PREAMBLE = regex.compile(
    r"""(?ix) ^(?:(?:please|(?:can|could)\ you|tell\ me|explain|(?:give|write)(?:\ me)?(?=\ an?\ )
    | an?\ (?:\w+\ )?(?:report|overview)(?:\ (?:on|of))? | everything | about)[ ,]+)+(?=\S)"""
)
URL = regex.compile(r"(?i)(?:https?://|\bwww\.)\S+")
PRONOUN = regex.compile(
    r"(?i)\b(?:its?|they|them|their|he|him|his|she|her|(?:that|this|those|ones?)(?=\W*$))\b"
)
CONTINUES = regex.compile(r"(?i)^\W*(?:and|but|so|also|what about|how about|und|et|y|e)\b")
OTHER_SUBJECT = regex.compile(r"\W*(?i:(?:and )?(?:what|how) about|and) (?:the )?\p{Lu}")  # "And Europa?"
INITIALS = regex.compile(r"\b[A-Z]{3,5}\b")
WORD = regex.compile(r"[\w'’+#.-]*[\w+#]")
PHRASE = regex.compile(r"(?ai)\b\L<phrases>\b", phrases=PHRASES)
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
    r"|(?<=\b(?:which|who|should|better|more|\w{3,}er)\b.*)\bor\b"
)


@dataclass(frozen=True)
class Question:
    text: str
    earlier: str = ""  # what a follow-up follows: a question on each line, the oldest first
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
        return bool(HOW_MUCH.search(self.wording) or ASKS_FOR_FIGURE.search(self.wording))

    @cached_property
    def terms(self) -> list[str]:
        return terms(_formal(self.wording))[:MAX_TERMS]

    @cached_property
    def subject(self) -> str:
        """What a follow-up leaves unsaid: the earlier question's words that carry meaning."""
        leans = PRONOUN.search(self.wording) or CONTINUES.match(self.wording) or len(self.terms) <= 3
        first, *later = URL.sub("", self.earlier).split("\n")
        # A question with a pronoun only passed on a subject that it had been given.
        earlier = " ".join([first, *(each for each in later if not PRONOUN.search(each))])[:MAX_CHARACTERS]
        if OTHER_SUBJECT.match(self.wording):
            earlier = NAME.sub("", earlier)
        elif PRONOUN.search(self.wording):  # it stands for the thing, not for what was asked about it
            earlier = HOW_MUCH.sub("", earlier)
        words = WORD.findall(earlier) if leans else []
        return " ".join(dict.fromkeys(word for word in words if set(terms(word)) - {*self.terms, *FILLERS}))

    @cached_property
    def keywords(self) -> str:
        return " ".join(word for word in WORD.findall(self.standalone) if terms(word))

    @cached_property
    def standalone(self) -> str:
        """The question as it would be asked with none before it."""
        if not self.subject:
            return self.wording
        text, replaced = PRONOUN.subn(lambda _: self.subject, self.wording, count=1)
        return text if replaced else f"{self.subject}: {text}"

    @cached_property
    def for_ranker(self) -> str:
        return _formal(self.standalone)

    @cached_property
    def weights(self) -> dict[str, float]:
        own = {term: SLIGHT_WEIGHT if term in FILLERS else 1 for term in self.terms}
        return dict.fromkeys(terms(self.subject)[:MAX_TERMS], SLIGHT_WEIGHT) | own

    @cached_property
    def clauses(self) -> "list[Question]":
        """For "how big is A, and who found it", a question and its follow-up. Else none."""
        first, *later = NEXT_CLAUSE.split(self.wording, maxsplit=MAX_CLAUSES - 1)
        earlier = f"{self.earlier}\n{first}".lstrip()
        clauses = [replace(self, text=first), *(Question(text, earlier) for text in later)]
        return clauses if later and all(each.terms for each in clauses) else []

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

    def spelled_out(self, texts: list[str]) -> "Question":
        """With a name in place of its initials, where the texts have only the name."""

        def in_full(initials: regex.Match[str]) -> str:
            if any(initials[0] in text for text in texts):
                return initials[0]
            name = regex.compile(
                r"\b" + r"[ -](?:of |and )?".join(rf"{each}\p{{Ll}}+" for each in initials[0])
            )
            return next((found[0] for text in texts if (found := name.search(text))), initials[0])

        text = INITIALS.sub(in_full, self.wording, count=MAX_INITIALS)
        return self if text == self.wording else replace(self, text=text)


def _formal(text: str) -> str:
    return PHRASE.sub(lambda phrase: PHRASES[phrase[0].lower()], text)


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
