"""The ZIP archive of XML parts that Office, OpenDocument and EPUB files are."""

import io
import posixpath
import zipfile
import zlib
from functools import cache
from urllib.parse import unquote

from lxml import etree
from lxml.etree import _Element as Element

from fourgot.messages.notices import notice
from fourgot_research.documents.pages import Unreadable

MAX_UNPACKED_BYTES = 250 * 1024**2  # a sheet is streamed, and needs many bytes for a cell
MAX_PART_BYTES = 40 * 1024**2
MAX_PART_TAGS = 1_500_000
PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


class Archive:
    def __init__(self, body: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(body))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise Unreadable(notice("file-is-damaged")) from None
        self.names = set(self._zip.namelist())
        if any(part.flag_bits & 1 for part in self._zip.infolist()):
            raise Unreadable(notice("file-is-encrypted"))
        if sum(part.file_size for part in self._zip.infolist()) > MAX_UNPACKED_BYTES:
            raise Unreadable(notice("file-has-too-much-text"))

    def read(self, name: str) -> bytes:
        """Empty if there is no such part."""
        if name not in self.names:
            return b""
        if self._zip.getinfo(name).file_size > MAX_PART_BYTES:
            raise Unreadable(notice("file-has-too-much-text"))
        try:
            return self._zip.read(name)
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
            raise Unreadable(notice("file-is-damaged")) from None

    def xml(self, name: str) -> Element:
        """Names lose their namespaces, which differ between versions. `r:id` becomes `rid`."""
        body = self.read(name) or b"<missing/>"
        if body.count(b"<") > MAX_PART_TAGS:
            raise Unreadable(notice("file-has-too-much-text"))
        try:
            root = etree.fromstring(body, PARSER)
        except etree.XMLSyntaxError:
            raise Unreadable(notice("file-is-damaged")) from None
        etree.strip_tags(root, etree.Entity)
        for element in root.iter("*"):
            element.tag = _local(str(element.tag))
            for key, value in element.items():
                element.set(_local(key), value)
        return root

    def relationships(self, part: str) -> dict[str, str]:
        """By id, the names of the parts and the addresses that an Office part refers to."""
        folder, name = posixpath.split(part)
        return {
            each.get("Id", ""): each.get("Target", "")
            if each.get("TargetMode") == "External"
            else resolve(part, each.get("Target", ""))
            for each in self.xml(f"{folder}/_rels/{name}.rels")
        }


def resolve(part: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(reference))).lstrip("/")


def number_in(element: Element | None, attribute: str, default: int) -> int:
    value = "" if element is None else element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default


@cache
def _local(name: str) -> str:
    space, _, local = name.rpartition("}")
    return f"r{local}" if "officeDocument" in space and space.endswith("/relationships") else local
