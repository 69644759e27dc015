"""What a service has to tell a person. It is data, since only the gateway knows their language."""

from __future__ import annotations

from msgspec import Struct


class Notice(Struct, frozen=True, omit_defaults=True):
    code: str  # a few words that a model or a log can read too, such as "not-a-public-address"
    values: dict[str, str | int | float | Notice] = {}

    def __str__(self) -> str:
        """For a model or a log."""
        values = ", ".join(f"{name}: {value}" for name, value in self.values.items())
        return self.code.replace("-", " ") + (f" ({values})" if values else "")


def notice(code: str, /, **values: str | int | float | Notice) -> Notice:
    return Notice(code, values)


def verbatim(text: str) -> Notice:
    """Words that are not 4got's own, such as a model's or a plugin's."""
    return notice("verbatim", text=text)
