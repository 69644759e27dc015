"""Settings of each engine."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import fields

from fourgot.config.values import HttpUrl, Positive, Secret, Section
from fourgot.messages.search import Category


class EngineSettings(Section, frozen=True):
    enabled: bool = True
    default: bool = True  # False: asked only when a visitor chooses it
    name: str | None = None
    shortcut: str | None = None
    base_url: HttpUrl | None = None
    min_interval_seconds: Annotated[float, Meta(ge=0, le=86400)] | None = None
    burst: Positive | None = None
    weight: Annotated[float, Meta(gt=0, le=100)] | None = None
    index: str | None = None
    discard_unrelated: bool | None = None
    api_key: Secret | None = None
    proxy: Secret | None = None
    # The rest describe an engine that has no code of its own.
    type: Literal["json", "html"] | None = None
    category: Category = "general"
    url: HttpUrl | None = None
    header: dict[str, Secret] = {}
    browser: bool = False
    results: str | None = None
    link: str | None = None
    title: str | None = None
    snippet: str | None = None
    published: str | None = None
    thumbnail: str | None = None
    image: str | None = None
    no_results: str | None = None

    def __post_init__(self) -> None:
        if self.type is None:
            for field in fields(self)[self.__struct_fields__.index("type") :]:
                if getattr(self, field.name) not in (field.default, {}):
                    raise ValueError(f'`{field.encode_name}` needs type "json" or type "html"')
            return
        required = ("url", "link", "title", "results") if self.type == "html" else ("url", "link", "title")
        if lacking := [f"`{name}`" for name in required if not getattr(self, name)]:
            raise ValueError(f'an engine of type "{self.type}" needs {" and ".join(lacking)}')
        if "{query}" not in str(self.url):
            raise ValueError("`url` needs {query} where the search terms go")
