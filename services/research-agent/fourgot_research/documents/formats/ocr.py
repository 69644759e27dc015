"""Pictures of text, read by Tesseract on this machine."""

import os
import re
import shutil
import subprocess
from functools import cache

from fourgot.documents import Block, Document
from fourgot.documents.parsing import from_text
from fourgot.messages.notices import notice
from fourgot_research.documents.pages import STEP_SECONDS, Unreadable

MAX_LANGUAGES = 4  # each one slows it down
LIKELIEST = ("eng", "deu", "fra", "spa")
PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|RIFF....WEBP", re.DOTALL)


def read_picture(body: bytes) -> Document:
    return Document(blocks=recognise(body))


def recognise(picture: bytes) -> tuple[Block, ...]:
    """`picture` must be one: Tesseract takes any other input for a list of files to open."""
    if not shutil.which("tesseract"):
        raise Unreadable(notice("scan-needs-tesseract"))
    text = _tesseract("-", "-", "-l", _languages(), "--psm", "1", picture=picture)
    text = re.sub(r"(?<=[^\W\d_])-\n(?=[a-zß-ÿ])", "", text).replace("\f", "\n\n")
    return from_text(text).blocks


@cache
def _languages() -> str:
    """Those that the operator added come first."""
    installed = [name for name in _tesseract("--list-langs").splitlines()[1:] if name != "osd"]
    chosen = sorted(installed, key=lambda name: (name in LIKELIEST[1:], name != "eng"))[:MAX_LANGUAGES]
    return "+".join(chosen)


def _tesseract(*arguments: str, picture: bytes = b"") -> str:
    try:
        return subprocess.run(
            ["tesseract", *arguments],
            input=picture,
            capture_output=True,
            check=True,
            timeout=STEP_SECONDS - 1,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        ).stdout.decode(errors="replace")
    except subprocess.TimeoutExpired:
        raise Unreadable(notice("reading-took-too-long")) from None
    except subprocess.CalledProcessError:
        raise Unreadable(notice("picture-is-damaged-or-too-large")) from None
