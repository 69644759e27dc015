"""EPUB books: the files of the spine in order, with each block in its chapter."""

import re

from msgspec.structs import replace

from fourgot.documents import Block, Document, Heading, Place
from fourgot.documents.inline import plain
from fourgot.messages.notices import notice
from fourgot_research.documents.formats.archive import Archive, resolve
from fourgot_research.documents.formats.html import all_blocks, decode
from fourgot_research.documents.formats.html.metadata import iso_date
from fourgot_research.documents.pages import Unreadable

# HTML would leave these open.
SELF_CLOSED = re.compile(r"<(title|script|style|a|textarea|iframe)\b([^<>]*)/>")


def read_epub(archive: Archive) -> Document:
    name = "".join(archive.xml("META-INF/container.xml").xpath("(//rootfile/@full-path)[1]"))
    package = archive.xml(name)
    files = {item.get("id"): resolve(name, item.get("href", "")) for item in package.iter("item")}
    spine = [files.get(item.get("idref"), "") for item in package.iter("itemref")]
    locked = archive.xml("META-INF/encryption.xml").xpath("//CipherReference/@URI")
    if any(resolve("", file) in spine for file in locked):  # fonts alone may be obscured in any book
        raise Unreadable(notice("book-is-copy-protected"))
    navigation = [files[key] for key in package.xpath("//item[contains(@properties, 'nav')]/@id")]
    titles = _chapter_titles(archive, navigation + [each for each in files.values() if each.endswith(".ncx")])

    blocks: list[Block] = []
    chapter = None
    for file in dict.fromkeys(spine):
        found = all_blocks(SELF_CLOSED.sub(r"<\1\2></\1>", decode(archive.read(file), None)))
        heading = next((each.content.text for each in found[:3] if isinstance(each, Heading)), None)
        chapter = titles.get(file) or (None if titles else heading) or chapter
        for block in found:
            chapter = next((titles[key] for a in block.anchors if (key := f"{file}#{a}") in titles), chapter)
            place = Place(chapter=chapter) if chapter else None
            blocks.append(replace(block, place=place, role="contents" if file in navigation else "body"))
    published = iso_date(package.findtext("metadata/date") or "")
    return Document(package.findtext("metadata/title") or "", tuple(blocks), published=published)


def _chapter_titles(archive: Archive, contents: list[str]) -> dict[str, str]:
    """By file, with a fragment where a chapter begins within one."""
    titles: dict[str, str] = {}
    for file in contents:
        for entry in archive.xml(file).xpath("(//nav)[1]//a | //navPoint"):
            target = "".join(entry.xpath("@href | content/@src"))
            label = entry.findtext("navLabel/text") or "".join(entry.itertext())
            titles.setdefault(resolve(file, target), plain(label).text)
    return titles
