"""Pictures of text, read by Tesseract on this machine."""

import math
import os
import shutil
import subprocess
import time
from functools import cache

from pypdfium2 import PdfPage

from fourgot.messages.notices import notice
from fourgot_research.documents.pages import STEP_SECONDS, Unreadable

MAX_LANGUAGES = 4  # each one slows it down
LIKELIEST = ("deu", "fra", "spa")
LONG_SIDE_PIXELS = 3000  # about 260 dpi on A4


def is_installed() -> bool:
    return shutil.which("tesseract") is not None


def picture_of(page: PdfPage) -> bytes:
    """In the simplest format that Tesseract reads."""
    bitmap = page.render(scale=LONG_SIDE_PIXELS / max(page.get_size()), grayscale=True)
    return b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)


def recognise(picture: bytes, deadline: float) -> bytes:
    """A PDF of its words in their places. Tesseract takes what is no picture for a list of files to open."""
    if not is_installed():
        raise Unreadable(notice("scan-needs-tesseract"))
    options = "-l", _languages(), "--psm", "1", "--dpi", "300", "-c", "textonly_pdf=1"
    return _tesseract("-", "-", *options, "pdf", picture=picture, deadline=deadline)


@cache
def _languages() -> str:
    installed = set(_tesseract("--list-langs").decode().splitlines()[1:]) - {"osd"}
    return "+".join(
        sorted(installed, key=lambda name: (name != "eng", name not in LIKELIEST, name))[:MAX_LANGUAGES]
    )


def _tesseract(*arguments: str, picture: bytes = b"", deadline: float = math.inf) -> bytes:
    try:
        return subprocess.run(
            ["tesseract", *arguments],
            input=picture,
            capture_output=True,
            check=True,
            timeout=min(STEP_SECONDS - 3, deadline - time.monotonic()),
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        ).stdout
    except subprocess.TimeoutExpired:
        raise Unreadable(notice("reading-took-too-long")) from None
    except subprocess.CalledProcessError:
        raise Unreadable(notice("picture-is-damaged-or-too-large")) from None
