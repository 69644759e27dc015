"""The building blocks that settings are declared with."""

import os
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta, Struct

from fourgot.errors import OperatorError
from fourgot.service.logs import hide

LOST_FILE = "file="  # before a path, in place of the name of a variable, which cannot hold "="

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=3600)]
HttpUrl = Annotated[
    str,
    Meta(
        pattern=r"^https?://([^\s/]*@)?(\[[\da-fA-F:.]+\]|[^\s/?#:@\[\]]+)(:\d{1,5})?([/?#]\S*)?\Z",
        description='an http:// or https:// URL with no spaces, such as "http://localhost:8000/path"',
    ),
]


class Section(Struct, frozen=True, rename="kebab"):
    """A block of settings. Raise ValueError from `__post_init__` to refuse a combination."""


@dataclass(frozen=True)
class Secret:
    """Written in place, in a file, or in a variable. That is read on use, so a service needs only its own."""

    text: str = field(default="", repr=False)
    env: str = ""
    place: str = field(default="the configuration", compare=False)

    @property
    def is_lost(self) -> bool:
        """Whether its file has gone since the settings last worked."""
        return self.env.startswith(LOST_FILE)

    def reveal(self) -> str:
        if self.is_lost:
            raise OperatorError(f"{self.place}: cannot read {self.env.removeprefix(LOST_FILE)}")
        value = os.environ.get(self.env, "").strip() if self.env else self.text
        if self.env and not value:
            raise OperatorError(f"{self.place} names the environment variable {self.env}, which is not set")
        hide(value)
        return value
