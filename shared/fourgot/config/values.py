"""The building blocks that settings are declared with."""

import os
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import astuple

from fourgot.errors import OperatorError
from fourgot.service.logs import hide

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
    problem: str = ""  # why its file gave none

    @property
    def is_lost(self) -> bool:
        return bool(self.problem)

    def reveal(self) -> str:
        if self.problem:
            raise OperatorError(f"{self.place}: {self.problem}")
        value = os.environ.get(self.env, "").strip() if self.env else self.text
        if self.env and not value:
            raise OperatorError(f"{self.place} names the environment variable {self.env}, which is not set")
        hide(value)
        return value


def lost_secrets(settings: object) -> list[Secret]:
    """Those within `settings` whose file is missing or garbled."""
    match settings:
        case Secret():
            return [settings] if settings.problem else []
        case Section():
            return [secret for value in astuple(settings) for secret in lost_secrets(value)]
        case dict():
            return [secret for value in settings.values() for secret in lost_secrets(value)]
    return []
