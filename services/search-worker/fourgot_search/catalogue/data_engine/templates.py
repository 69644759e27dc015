"""Text with {placeholders} in it, and the filters that their values pass: {title|html}."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fourgot.config.decode import suggest
from fourgot.config.engines import EngineSettings
from fourgot_search.engines._markup import plain

T = TypeVar("T")
Filter = Callable[[list[str]], list[str]]
Lookup = Callable[[T], list[str]]  # from a query or a result to the texts at one place in it

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
WITH_FILTERS = re.compile(r"(.*?)((?:\s*\|\s*[\w-]+)*)\s*", re.DOTALL)
BLOCK_TAG = re.compile(r"<(?=/?(?:p|br|div|li|h\d)\b)", re.IGNORECASE)
MAX_VALUE_LENGTH = 10_000  # before filters, whose patterns may be slow on a whole document

FILTERS: dict[str, Filter] = {
    "html": lambda values: [plain(BLOCK_TAG.sub(" <", value)) for value in values],
    "number": lambda values: [f"{int(value):,}" if value.isdecimal() else value for value in values],
    "lower": lambda values: [value.lower() for value in values],
    "first": lambda values: values[:1],
    "spaced": lambda values: [" ".join(values)],
    "unspaced": lambda values: ["".join(values)],
    "raw": lambda values: values,  # it tells a template not to escape them
}


def filters_of(settings: EngineSettings) -> dict[str, Filter]:
    """The built-in filters, and those that an engine defines with `table` and `replace`."""
    tables = {name: _table(entries) for name, entries in settings.table.items()}
    return FILTERS | tables | {name: _replacement(name, *texts) for name, texts in settings.replace.items()}


def _table(entries: dict[str, str]) -> Filter:
    return lambda values: [entries.get(value, entries.get("*", "")) for value in values or [""]]


def _replacement(name: str, *texts: str) -> Filter:
    try:
        written, replacement = texts
        pattern = re.compile(written, re.DOTALL)
        pattern.sub(replacement, "")
    except (ValueError, IndexError, re.error):
        raise ValueError(f'`replace "{name}"` takes a regular expression and its replacement') from None
    return lambda values: [pattern.sub(replacement, value) for value in values]


@dataclass(frozen=True)
class Value(Generic[T]):
    """What stands between braces: a place, then any filters."""

    place: str
    lookup: Lookup[T]
    filters: dict[str, Filter]

    @classmethod
    def parse(cls, written: str, find: Callable[[str], Lookup[T]], known: dict[str, Filter]) -> "Value[T]":
        place, chain = WITH_FILTERS.fullmatch(written).groups()  # type: ignore[union-attr]
        names = re.findall(r"[\w-]+", chain)
        for name in names:
            if name not in known:
                raise ValueError(f'there is no filter "{name}"; {suggest(name, known)}')
        return cls(place.strip(), find(place.strip()), {name: known[name] for name in names})

    def texts(self, source: T) -> list[str]:
        values = self.lookup(source)
        for apply in self.filters.values():
            values = apply([value[:MAX_VALUE_LENGTH] for value in values])
        return values if all(values) else [value for value in values if value]


class Template(Generic[T]):
    def __init__(
        self, written: str, parse: Callable[[str], Value[T]], placeholder: re.Pattern[str] = PLACEHOLDER
    ) -> None:
        parts = placeholder.split(written)
        self.literals = parts[::2]
        self.values = [parse(part) for part in parts[1::2]]

    def fill(self, source: T, escape: Callable[[str], str] = str, *, partly: bool = False) -> str:
        """Gives "" if a placeholder has no value, unless `partly`."""
        filled = self.literals[0]
        for value, literal in zip(self.values, self.literals[1:], strict=True):
            text = ", ".join(value.texts(source))
            if not text and not partly:
                return ""
            filled += (text if "raw" in value.filters else escape(text)) + literal
        return filled


def first_filled(templates: list[Template[Any]], source: Any) -> str:
    return next(filter(None, (template.fill(source) for template in templates)), "")
