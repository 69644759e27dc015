"""A search's JSON as text for pipes and models. Nothing that a page wrote can steer a terminal."""

import re

import msgspec

from fourgot.research.markdown import escape, link_target

# C0 but for tab and newline, DEL, C1, and the overrides that make text read in another order.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Found(msgspec.Struct, rename="camel"):
    url: str
    title: str
    content: str = ""
    engines: list[str] = []
    published_date: str | None = None


class Infobox(msgspec.Struct):
    infobox: str = ""
    content: str = ""


class Results(msgspec.Struct):
    """The part of a search's JSON that people read."""

    results: list[Found]
    answers: list[str] = []
    infoboxes: list[Infobox] = []
    unresponsive_engines: list[tuple[str, str]] = []

    @property
    def summaries(self) -> list[str]:
        """Instant answers, and then the background that a page shows beside the results."""
        return [*self.answers, *(f"{box.infobox}: {box.content}" for box in self.infoboxes if box.content)]

    @property
    def empty(self) -> bool:
        return not (self.results or self.summaries)

    @property
    def failures(self) -> str:
        engines = ", ".join(f"{engine} ({reason})" for engine, reason in self.unresponsive_engines)
        return f"No answer from {engines}." if engines else ""


def clean(text: str) -> str:
    return CONTROL.sub("", text)


def one_line(text: str) -> str:
    return " ".join(filter(None, map(clean, text.split())))


def as_markdown(found: Results) -> str:
    blocks = [_escaped(text) for text in found.summaries]
    blocks += [_item(number, result) for number, result in enumerate(found.results, 1)]
    return "\n\n".join(blocks)


def _item(number: int, result: Found) -> str:
    date = f" ({_escaped(result.published_date[:10])})" if result.published_date else ""
    marker = f"{number}. "
    title = f"{marker}[{_escaped(result.title)}]({link_target(result.url)}){date}"
    return f"{title}\n{' ' * len(marker)}{_escaped(result.content)}".rstrip()


def _escaped(text: str) -> str:
    return escape(one_line(text))
