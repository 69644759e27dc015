"""Builds the text of a block, with its links and struck words, from the runs that a format has."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from fourgot.documents import Inline, Link, Struck

SPACE = re.compile(r"\s{2,}|[^\S ]")
CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\ud800-\udfff\ufeff\ufffe\uffff]")


class Run(NamedTuple):
    """Text in one style. A newline in it is a line break that the author meant."""

    text: str
    url: str = ""
    struck: bool = False


def compose(runs: Iterable[Run]) -> Inline:
    """White space is collapsed to a space or a line break, and dropped at both ends."""
    text = gap = ""
    links: list[Link] = []
    struck: list[Struck] = []
    for (url, is_struck), alike in groupby(runs, key=lambda run: ("", True) if run.struck else run[1:]):
        raw = CONTROLS.sub("", "".join(run.text for run in alike))
        words = SPACE.sub(lambda space: _collapsed(space[0]), raw.strip())
        gap += raw[: len(raw) - len(raw.lstrip())]
        if not words:
            continue
        if is_struck:
            struck.append(Struck(len(text), words.replace("\n", " ")))
            gap += " "
        else:
            text += (_collapsed(gap) if text and gap else "") + words
            gap = ""
            if url:
                links.append(Link(len(text) - len(words), len(text), url))
        gap += raw[len(raw.rstrip()) :]
    return Inline(text, tuple(links), tuple(struck))


def squeeze(text: str) -> str:
    """On one line, with single spaces and no control characters."""
    return " ".join((text if text.isprintable() else CONTROLS.sub("", text)).split())


def plain(text: str) -> Inline:
    return Inline(squeeze(text))


def runs_of(inline: Inline) -> Iterator[Run]:
    """The reverse of `compose`."""
    urls = {link.end: "" for link in inline.links} | {link.start: link.url for link in inline.links}
    struck = {at: list(same) for at, same in groupby(inline.struck, key=lambda each: each.offset)}
    starts = sorted({0, *urls, *struck})
    url = ""
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        for each in struck.get(start, ()):
            yield from (
                (Run(" "), Run(each.text, struck=True)) if start else (Run(each.text, struck=True), Run(" "))
            )
        url = urls.get(start, url)
        yield Run(inline.text[start:end], url)


def one_line(parts: Iterable[Inline], separator: str = " ") -> Inline:
    parts = list(parts)
    if len(parts) == 1 and parts[0].text == squeeze(parts[0].text):
        return parts[0]
    runs = [run for part in parts for run in (Run(separator), *runs_of(part))][1:]
    return compose(run._replace(text=run.text.replace("\n", " ")) for run in runs)


def _collapsed(space: str) -> str:
    return "\n" if "\n" in space else " "
