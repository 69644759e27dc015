"""Settings of an MCP server."""

from fourgot.config.values import HttpUrl, Seconds, Secret, Section


class McpServerSettings(Section, frozen=True):
    command: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    secret: dict[str, Secret] = {}
    cwd: str | None = None
    url: HttpUrl | None = None
    header: dict[str, Secret] = {}
    tools: tuple[str, ...] = ()
    private: bool = False
    timeout_seconds: Seconds = 20

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
