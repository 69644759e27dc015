"""The format of a registry's `index.json`."""

import codecs
import hashlib
import re
from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Meta, Struct, json

from fourgot.errors import OperatorError
from fourgot_plugins.definition.files import LANGUAGES, Language
from fourgot_plugins.definition.manifest import Setting
from fourgot_plugins.definition.permissions import Name, Permissions
from fourgot_plugins.errors import mismatch

API = 1  # raised when plugins gain something that an older 4got lacks
INDEX = "index.json"
MAX_INDEX_BYTES = 2 * 1024 * 1024
PLUGIN_NAME = re.compile(r"\w[\w-]{0,63}")
PLUGIN_NAME_RULE = "a plugin's name is up to 64 letters, digits, _ and -"
RELATIVE_PATH = re.compile(r"(?:\w[\w.+@-]{0,99}/){0,8}\w[\w.+@-]{0,99}")

Text = Annotated[str, Meta(max_length=300)]


class Release(Struct, frozen=True):
    version: Annotated[str, Meta(min_length=1, max_length=300)]
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
    api: int
    permissions: Permissions
    file: str = ""  # relative to the index; empty once the registry no longer serves this version
    withdrawn: Text = ""  # the reason

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.file).suffix.lower()

    @property
    def language(self) -> Language:
        return LANGUAGES[self.suffix]

    @property
    def digest(self) -> str:
        return sha256(json.encode([self.sha256, self.permissions]))


class Entry(Struct, kw_only=True):
    title: Text = ""
    description: Text = ""
    settings: dict[Name, Setting] = {}
    versions: Annotated[list[Release], Meta(min_length=1)]  # oldest first

    @property
    def newest(self) -> Release | None:
        """Of those that this 4got can install."""
        usable = [each for each in self.versions if each.file and not each.withdrawn and each.api <= API]
        return usable[-1] if usable else None


class Index(Struct):
    plugins: dict[str, Entry]


def parse_index(content: bytes) -> Index:
    try:
        index = json.decode(content.decode("utf-8-sig"), type=Index)
    except UnicodeDecodeError:
        raise OperatorError(f"{INDEX} is not UTF-8; save it with that encoding") from None
    except (ValueError, RecursionError) as error:
        problem = re.sub(r"byte (\d+)", lambda at: f"line {_line_at(content, int(at[1]))}", mismatch(error))
        raise OperatorError(f"{INDEX} is not an index of plugins: {problem}") from None
    for name, entry in index.plugins.items():
        if not PLUGIN_NAME.fullmatch(name):
            raise OperatorError(f"{INDEX} lists {name[:80]!a}, but {PLUGIN_NAME_RULE}")
        for release in entry.versions:
            if release.file and not RELATIVE_PATH.fullmatch(release.file):
                raise OperatorError(f"the file of {name}, {release.file[:80]!a}, lies outside the registry")
            if release.file and release.api <= API and release.suffix not in LANGUAGES:
                raise OperatorError(f"the file of {name} does not end in one of {', '.join(LANGUAGES)}")
    return index


def _line_at(content: bytes, offset: int) -> int:
    return content.removeprefix(codecs.BOM_UTF8).count(b"\n", 0, offset) + 1


def to_file(value: Struct) -> bytes:
    return json.format(json.encode(value), indent=2) + b"\n"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
