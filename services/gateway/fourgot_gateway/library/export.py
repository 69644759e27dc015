"""A library as one archive: a bookmarks file that browsers import, and each text in Markdown."""

import asyncio
import re
from zipfile import ZipFile

from fourgot.documents.writing import to_markdown
from fourgot.store.library import Bookmark, Library
from fourgot_gateway.library.bookmarks import write_bookmarks

NAME_CHARACTERS = 60


async def write_library(library: Library, archive: ZipFile, folder: str = "") -> None:
    saved = await library.listed("saved")
    listed = [*saved, *await library.listed("waiting"), *await library.listed("failed")]
    bookmarks = (Bookmark(item.url, item.title, item.added) for item in listed if item.url)
    archive.writestr(f"{folder}bookmarks.html", write_bookmarks(bookmarks))
    for item in saved:
        if document := await library.document(item.id):
            name = re.sub(r"\W+", " ", item.title)[:NAME_CHARACTERS].strip()
            text = await asyncio.to_thread(to_markdown, document.blocks, links=True)
            text = "\n\n".join(filter(None, (f"# {item.title}", item.url, text)))
            await asyncio.to_thread(archive.writestr, f"{folder}texts/{name} {item.id[:8]}.md", f"{text}\n")
