"""A model's citation marks and links, in all the forms that models write them.

Each becomes a pin: one private-use character that holds the source's number and keeps its place
while the text is cut into sentences.
"""

from urllib.parse import unquote

import regex

from fourgot.research.markdown import FORMULA, link_target
from fourgot_research.retrieval.index import IndexedSource

FIRST_PIN = 0xF0000
NO_SOURCE = chr(FIRST_PIN)  # stands where something was taken out
REMOVED = r"\[link removed\]"
MAX_INVENTED_NUMBER = 99  # [2024] is no citation

SOURCE = r"(?:sources?|references?|refs?\.?|citations?|cite|quellen?|fuentes?|fontes?|fonti|bron(?:nen)?"
SOURCE += r"|источники?|来源|來源|出典|参考(?:资料|文献)?|출처)"
LABEL = rf"(?:(?:{SOURCE}|doc(?:ument)?|result|web|page|s)[ _]?[:：\#]?[ ]?|[\^\#])"
AND = r"(?:[ ]?[,;，、&][ ]?|,?[ ]and[ ])"
NUMBERS = rf"(?P<n>\d{{1,3}})(?:{AND}{LABEL}?(?P<n>\d{{1,3}})|[-–](?P<to>\d{{1,2}})){{0,20}}"
DETAIL = r"(?::\d+)?(?:†[^\]】]{0,80}|,[ ]pp?\.[ ]?[\d–-]+)?"
MARK = regex.compile(
    rf"""\^?\\?[\[【［〔]\[?[ ]?{LABEL}?{NUMBERS}{DETAIL}[ ]?\^?\\?[\]】］〕](?:(?<=\[\[[^\[]*)\])?
    | [(（](?:see[ ])?{SOURCE}[ ]?[:：\#]?[ ]?{NUMBERS}[)）]""",
    regex.VERBOSE | regex.IGNORECASE,
)
CODE = r"(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)"
PIECE = regex.compile(
    rf"""
    (?P<code>{CODE})
    | (?P<formula>{FORMULA.pattern})
    | (?P<image>!(?!\[\d))?\[(?P<label>(?:[^\[\]]|\[[^\[\]]{{0,300}}+\]){{0,300}}+)\]
        \([ ]*+<?(?P<target>(?:[^\s()<>]|\([^\s()]*+\))*+)>?(?:[ ]+["'][^"'\n]*+["'])?[ ]*+\)
    | (?P<mark>{MARK.pattern})
    | (?P<open><)?(?P<url>(?:https?://|\bwww\.)(?:[^\s\p{{Ps}}\p{{Pe}}<>"`，。、]|\([^\s()]*+\))+(?<![.,;:!?*_']))(?(open)>)
    | (?P<tag></?(?:sup|br|a|img|cite)\b[^<>]*+>)
    | (?P<escaped>\\[^\w\s])
    | (?P<markup><(?=[\w/!?])|`|~(?=~~)|(?<=\])[(:])
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
INDEX = regex.compile(
    r"(?<=(?<![\w.])(?P<name>[A-Za-z_][A-Za-z\d_.]{0,40}(?<!\.))(?:\(\)|\[\w{1,9}\]){0,4})"
    r"(?:\[\d{1,3}\])++(?P<ends_clause>[*_]*(?:[.,;:!?](?!\w)|\s*$))?"
)
CODE_NAME = regex.compile(r"[a-z]\d?|arr|array|arg[sv]|lst|nums|vec|buf|dp|.*(?:_|\w\.\w|\p{Ll}\p{Lu}).*")
DETACHED_MARK = regex.compile(r"[ .]\[\d{1,3}\]")

PINS = r"\p{Co}(?:(?:[ ,;，、]{0,3}|,? and )\p{Co})*+"
PIN_GROUP = regex.compile(
    rf"(?i)[(（](?:see |{SOURCE}[:：]? ?)?{PINS}[)）]"  # (see [1], [2])
    rf"|(?<=^|[.!?。] ?)[*_]*{SOURCE}[*_]*[:：][*_]* ?{PINS}[.*_]*"  # **Sources:** [1]
    rf"|{PINS}"
)
# Where a mark is a word of its sentence, another word has to take its place.
SPOKEN = rf"(?:sources? (?:{PINS}|(?P<n>\d{{1,2}})\b)|{PINS})"
SPOKEN_MARK = regex.compile(
    rf"(?i)(?<=\b(?:according to|as (?:\w+ed|shown) (?:in|by)) ){SPOKEN}(?=[,.:])"
    rf"|(?<=^|[.!?,] ){SPOKEN}(?= (?:also )?(?:say|state|note|report|explain|mention|describe|show)s?\b)"
)
PINNED = regex.compile(r"(?:(?<=\S) (?=\p{Co}++(?![\w(\[])))?\p{Co}+")
# A reader of Markdown may know no TeX. A space, which TeX ignores, keeps these from making a link or a tag.
NOT_TEX = regex.compile(r"<(?=[\w/!?])|\](?=[(:])|:(?=//)|www(?=\.)|~(?=~)")
WOULD_JOIN = regex.compile(r"(?<=[\]!<`] ?\p{Co}+)(?=[(\[`/!?])|(?<=[\]<] ?\p{Co}+)(?=[:\w])")


def cited_numbers(pinned: str) -> set[int]:
    return {ord(pin) - FIRST_PIN for pin in regex.findall(r"\p{Co}", pinned)} - {0}


def unpin(pinned: str) -> str:
    return PINNED.sub("", pinned)


class Marks:
    def __init__(self, answer: str, sources: list[IndexedSource]) -> None:
        self._answer = answer
        self._sources = sources
        self._numbers = {page.source.number for page in sources}
        self._by_url = {_page(each.source.url): each.source for each in sources if each.source.url}

    def pin(self, line: str) -> str:
        """The line with pins for marks. What remains links only to pages that were read, and has no HTML."""
        pinned = PIECE.sub(self._replace, regex.sub(r"\p{Co}", "", line))
        pinned = PIN_GROUP.sub(_pins_alone, SPOKEN_MARK.sub(_a_source, pinned))
        return WOULD_JOIN.sub(" ", pinned)

    def _replace(self, piece: regex.Match[str]) -> str:
        if piece["formula"]:
            return NOT_TEX.sub(r"\g<0> ", piece[0].replace("`", "'"))
        if piece["label"] is not None:
            return self._link(piece)
        if piece["mark"]:
            return piece[0] if self._is_index(piece) else self._mark(piece) or piece[0]
        if piece["url"]:
            return self._bare_url(piece["url"], _in_parentheses(piece))
        if piece["tag"]:
            return NO_SOURCE + " " * piece[0].lower().startswith("<br")
        return "\\" + piece[0] if piece["markup"] else piece[0]

    def _is_index(self, mark: regex.Match[str]) -> bool:
        """Whether it is as in arr[1]. A mark that is kept by mistake still reads well, so doubt keeps it."""
        index = INDEX.match(mark.string, mark.start())
        if not index:
            return False
        is_code = CODE_NAME.fullmatch(index["name"]) or self._sources_have(index["name"] + mark[0])
        return bool(is_code or not index["ends_clause"] or DETACHED_MARK.search(self._answer))

    def _sources_have(self, text: str) -> bool:
        return any(text in sentence.text for page in self._sources for sentence in page.sentences)

    def _mark(self, mark: regex.Match[str]) -> str:
        numbers = [int(number) for number in mark.captures("n")]
        for last, start in zip(mark.captures("to"), mark.starts("to"), strict=True):
            numbers += range(numbers[sum(at < start for at in mark.starts("n")) - 1], int(last) + 1)
        is_invented = len(numbers) == 1 and numbers[0] <= MAX_INVENTED_NUMBER
        if 0 in numbers or not (is_invented or self._numbers.intersection(numbers)):
            return ""  # an interval or a list, such as [0, 1]
        return "".join(map(_pin, sorted(set(numbers))))

    def _link(self, link: regex.Match[str]) -> str:
        source = None if link["image"] else self._by_url.get(_page(link["target"]))
        pin = _pin(source.number) if source else ""
        if mark := MARK.fullmatch(link["label"]) or MARK.fullmatch(f"[{link['label']}]"):
            return pin or self._mark(mark) or NO_SOURCE + link["label"] + NO_SOURCE
        if source and _in_parentheses(link):
            return pin
        label = PIECE.sub(self._replace, link["label"])
        if source and label == link["label"] and not regex.search(r"[\[\]\\]", label):
            return f"[{label}]({link_target(source.url)}){pin}"
        return label + (pin or NO_SOURCE)

    def _bare_url(self, url: str, is_aside: bool) -> str:
        if source := self._by_url.get(_page(url)):
            return ("" if is_aside else f"<{link_target(source.url)}>") + _pin(source.number)
        # An address that a source gives, such as that of a local server, may be what was asked for.
        if self._sources_have(url):
            return f"`{url}`"
        return NO_SOURCE if is_aside else REMOVED


def _pin(number: int) -> str:
    return chr(FIRST_PIN + number)


def _in_parentheses(piece: regex.Match[str]) -> bool:
    return piece.string.endswith("(", 0, piece.start()) and piece.string.startswith(")", piece.end())


def _pins_alone(group: regex.Match[str]) -> str:
    return regex.sub(r"\P{Co}", "", group[0])


def _a_source(mark: regex.Match[str]) -> str:
    opens_sentence = not regex.search(r"[\w,] $", mark.string, endpos=mark.start())
    pins = _pin(int(mark["n"])) if mark["n"] else _pins_alone(mark)
    words = "the sources" if len(pins) > 1 else "one source"
    return (words.capitalize() if opens_sentence else words) + pins


def _page(url: str) -> str:
    """What stays the same when a model copies a URL loosely."""
    return regex.sub(r"^(?:https?://)?(?:www\.)?|/?(?:[?&]utm_.*|#.*)?$", "", unquote(url).lower())
