"""KDL nodes to settings structs. A field's type says how it is written:

port: int                 port 8080
allow: tuple[str, ...]    allow "a" "b"              may be repeated
command: list[str]        command "a" "b"            may not
api_key: Secret           api-key env="NAME"         or file="secrets/key"
server: Section           server { ... }
engine: dict[str, T]      engine "bing" { ... }      or a block of them: config { key "value" }
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec
from kdl.types import Node

from fourgot.config.syntax import NumberedNode
from fourgot.config.values import Secret, Section
from fourgot.errors import OperatorError
from fourgot.files import KILOBYTE, Unreadable, read_text
from fourgot.service.logs import printable

S = TypeVar("S", bound=Section)

MAX_SECRET_BYTES = 16 * KILOBYTE
PLAIN_TYPES = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


@dataclass(frozen=True)
class Entry:
    """A node, and where it stands."""

    node: Node
    file: Path
    trail: str

    @property
    def name(self) -> str:
        return self.node.name.lower().replace("_", "-")

    @property
    def place(self) -> str:
        return printable(f"{self.file_and_line}: {self.trail}")

    @property
    def file_and_line(self) -> str:
        return (
            f"{self.file}, line {self.node.line}" if isinstance(self.node, NumberedNode) else str(self.file)
        )

    def children(self) -> list["Entry"]:
        return [Entry(node, self.file, f"{self.trail} > {node.name}") for node in self.node.nodes]

    def error(self, problem: str) -> OperatorError:
        return OperatorError(f"{self.place}: {printable(problem)}")


def suggest(word: str, known: Iterable[str]) -> str:
    """The likely fix for a name that is not among `known`."""
    names = list(known)
    if near := get_close_matches(word, names, n=1):
        return f'did you mean "{near[0]}"?'
    return f"choose from {', '.join(names)}"


def mentioned(problem: str, entries: Iterable[Entry]) -> Entry | None:
    """The setting that a message is about, for a check that knows only values: the first that it quotes."""
    settings = [entry for entry in _with_descendants(entries) if entry.node.args]
    for form in ('{name} "{value}"', '"{value}"', "`{name}`"):
        found = [
            (problem.find(form.format(name=entry.name, value=value)), entry)
            for entry in settings
            for value in entry.node.args
        ]
        if found := [(position, entry) for position, entry in found if position >= 0]:
            return min(found, key=lambda each: each[0])[1]
    return None


def _with_descendants(entries: Iterable[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        yield from _with_descendants(entry.children())


def settings_of(kind: type[Section]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(kind)}


def decode_section(kind: type[S], entries: list[Entry]) -> S:
    fields = settings_of(kind)
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.name not in fields:
            raise entry.error(_misplaced(entry.name, kind))
        by_name.setdefault(entry.name, []).append(entry)
    return kind(**{fields[name].name: _decode(fields[name].type, same) for name, same in by_name.items()})


def _misplaced(name: str, kind: type[Section]) -> str:
    fields = settings_of(kind)
    homes = [
        f"{block} {{ }}"
        for block, field in fields.items()
        if isinstance(field.default, Section) and name in settings_of(field.type)
    ]
    return f"belongs inside {' or '.join(homes)}" if homes else f"unknown setting; {suggest(name, fields)}"


def _decode(kind: Any, entries: list[Entry]) -> object:
    """The value of one setting, from all the nodes that name it."""
    if get_origin(kind) in (Union, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    if get_origin(kind) is dict:
        return {key: _decode(get_args(kind)[1], same) for key, same in _by_key(entries).items()}
    if get_origin(kind) is tuple:
        return tuple(
            _scalar(get_args(kind)[0], value, entry) for entry in entries for value in _values(entry)
        )
    if isinstance(kind, type) and issubclass(kind, Section):
        return _block(kind, entries)
    first, *others = (_single(kind, entry) for entry in entries)
    if any(other != first for other in others):
        raise entries[-1].error(f"is already set to something else in {entries[0].file.name}; keep one")
    return first


def _block(kind: type[S], entries: list[Entry]) -> S:
    for entry in entries:
        if entry.node.args or entry.node.props:
            raise entry.error("put its settings between { and }, one on each line")
    children = [child for entry in entries for child in entry.children()]
    try:
        return decode_section(kind, children)
    except ValueError as error:
        culprit = mentioned(str(error), children) or entries[-1]
        raise replace(culprit, trail=entries[-1].trail).error(str(error)) from None


def _by_key(entries: list[Entry]) -> dict[str, list[Entry]]:
    by_key: dict[str, list[Entry]] = {}
    for entry in entries:
        match entry.node.args:
            case [str(key), *rest]:
                keyed = Entry(replace(entry.node, args=rest), entry.file, f'{entry.trail} "{key}"')
                by_key.setdefault(key, []).append(keyed)
            case [] if not entry.node.props:
                for child in entry.children():
                    by_key.setdefault(child.node.name, []).append(child)
            case _:
                raise entry.error("needs a name in quotes")
    return by_key


def _single(kind: Any, entry: Entry) -> object:
    if kind in (Secret, object) and entry.node.props:
        return _referenced_secret(entry)
    values = _values(entry)
    if get_origin(kind) is list:
        return [_scalar(get_args(kind)[0], value, entry) for value in values]
    if kind is object:
        return values[0] if len(values) == 1 else values
    if len(values) > 1:
        raise entry.error("takes one value")
    if kind is Secret:
        return Secret(_scalar(str, values[0], entry), place=entry.place)
    return _scalar(kind, values[0], entry)


def _referenced_secret(entry: Entry) -> Secret:
    match [*entry.node.args, *entry.node.props.items()]:
        case [(key, str(name))] if key.lower() == "env" and name:
            return Secret(env=name, place=entry.place)
        case [(key, str(name))] if key.lower() == "file" and name:
            return _from_file(entry.file.parent / name, entry.place)
    raise entry.error('write either its value in quotes, or env="NAME", or file="PATH"')


def _from_file(path: Path, place: str) -> Secret:
    try:
        if (text := read_text(path, MAX_SECRET_BYTES).strip()) and text.isprintable():
            return Secret(text, place=place)
        problem = f"{path} must hold the secret alone, on one line"
    except Unreadable as error:
        problem = f"cannot read {error}"
    return Secret(place=place, problem=printable(problem))


def _values(entry: Entry) -> list[object]:
    if entry.node.props or entry.node.nodes or not entry.node.args:
        raise entry.error("write its value after its name, with no { } and no = outside quotes")
    return entry.node.args


def _scalar(kind: Any, value: object, entry: Entry) -> Any:
    if get_origin(kind) is Literal:
        choice = str(value).lower()
        if choice not in get_args(kind):
            raise entry.error(f"unknown value; {suggest(choice, get_args(kind))}")
        return choice
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        wanted = _describe(kind)
        if isinstance(value, str) and "text" not in wanted:
            wanted += " (without quotes)"
        if isinstance(value, float) and "whole" in wanted:
            wanted += " (without a dot)"
        raise entry.error(f"must be {wanted}") from None


def _describe(kind: Any) -> str:
    if get_origin(kind) is not Annotated:
        return PLAIN_TYPES[kind]
    plain, meta = get_args(kind)
    if meta.description:
        return f"text that is {meta.description}"
    bounds = (("above", meta.gt), ("at least", meta.ge), ("at most", meta.le))
    return ", ".join(
        [PLAIN_TYPES[plain], *(f"{word} {limit}" for word, limit in bounds if limit is not None)]
    )
