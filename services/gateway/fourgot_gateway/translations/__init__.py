"""The interface in other languages: one gettext file for each, and how they are kept up with the source."""

from pathlib import Path

from babel.messages import Catalog, Message, extract, pofile

from fourgot.research import markdown
from fourgot_gateway.i18n import CATALOGUES

SOURCES = [
    ("**.py", "python"),
    ("**.html", "jinja2.ext:babel_extract"),
    ("**.xml", "jinja2.ext:babel_extract"),
]
JINJA = {"trimmed": "true", "newstyle_gettext": "true", "silent": "false"}
HEADER = "# 4got's interface. `make translations` adds new messages and drops unused ones."


def marked_messages() -> Catalog:
    marked = Catalog()
    found = extract.extract_from_dir(CATALOGUES.parent, SOURCES, {"**.html": JINJA, "**.xml": JINJA})
    for path, _line, message, _comments, _context in found:
        marked.add(message, locations=[(path, 0)])
    for _line, message, _comments, _context in extract.extract_from_file("python", markdown.__file__):
        marked.add(message, locations=[("fourgot/research/markdown.py", 0)])  # the words of an export
    return marked


def untranslated(catalogue: Catalog) -> list[Message]:
    def is_translated(message: Message) -> bool:
        forms = message.string if isinstance(message.string, list | tuple) else [message.string]
        return all(forms) and not message.fuzzy

    return [message for message in catalogue if message.id and not is_translated(message)]


def read(code: str) -> Catalog:
    """Empty for a language that has no file yet."""
    if not _path(code).exists():
        return Catalog(code, project="4got", version="", header_comment=HEADER, fuzzy=False)
    with _path(code).open("rb") as file:
        return pofile.read_po(file, code)


def write(catalogue: Catalog) -> None:
    with _path(str(catalogue.locale)).open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)


def _path(code: str) -> Path:
    return CATALOGUES / f"{code}.po"
