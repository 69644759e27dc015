"""Settings of an MCP server."""

import os
import re
from pathlib import Path

from fourgot.config.values import HttpUrl, Positive, Seconds, Secret, Section


class McpServerSettings(Section, frozen=True):
    command: list[str] = []
    env: tuple[str, ...] = ()
    secret: dict[str, Secret] = {}
    cwd: str | None = None
    url: HttpUrl | None = None
    header: dict[str, Secret] = {}
    tools: tuple[str, ...] = ()
    private: bool = True
    timeout_seconds: Seconds = 20
    connect_timeout_seconds: Seconds = 60  # `npx` and `uvx` download a server on its first start
    max_result_characters: Positive = 20_000

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
        if self.url and (self.env or self.secret or self.cwd):
            raise ValueError(
                "`env`, `secret` and `cwd` go with `command`; send a key to a `url` as a `header`"
            )
        if self.command and self.header:
            raise ValueError("`header` goes with `url`; give a key to a `command` as a `secret`")
        if not all(re.match(r"[^=\s]+=", variable) for variable in self.env):
            raise ValueError('write env "NAME=value", or secret "NAME" env="NAME" to pass on one of 4got\'s')
        if not all(re.fullmatch(r"[^=:\s]+", name) for name in (*self.header, *self.secret)):
            raise ValueError('write the name and the value apart, as in header "X-API-Key" "value"')

    def folder(self, data: Path) -> Path:
        """Where `command` runs."""
        return data / os.path.expanduser(self.cwd or ".")  # noqa: PTH111 - pathlib raises for an unknown user
