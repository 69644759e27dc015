"""Settings of each engine."""

import re
from typing import Annotated, Literal, get_args

from msgspec import Meta
from msgspec.structs import force_setattr

from fourgot.config.values import Count, HttpUrl, Positive, Seconds, Secret, Section
from fourgot.tiers import Requirement

CATEGORY = re.compile(r"[^\W_][\w-]{0,31}")
_HTTP_URL = get_args(HttpUrl)[1]
UrlTemplate = Annotated[
    str, Meta(pattern=rf"^\{{base-url\}}\S*\Z|{_HTTP_URL.pattern}", description=_HTTP_URL.description)
]


class EngineSettings(Section, frozen=True):
    enabled: bool = True
    default: bool = True  # False: asked only when a visitor chooses it
    extends: str | None = None  # the id of a built-in engine, of which this is another instance
    name: str | None = None
    shortcut: str | None = None
    category: str | None = None
    require: Requirement | None = None
    private: bool | None = None  # whether its results may hold secrets; by default, if it has `require`
    family_friendly: bool | None = None  # it holds nothing that safe search would hide
    base_url: HttpUrl | None = None
    timeout_seconds: Seconds | None = None
    upstream: str | None = None
    min_interval_seconds: Annotated[float, Meta(ge=0, le=86400)] | None = None
    burst: Positive | None = None
    weight: Annotated[float, Meta(gt=0, le=100)] | None = None
    index: str | None = None
    discard_unrelated: bool | None = None
    api_key: Secret | None = None
    proxy: Secret | None = None

    # The rest describe an engine that has no code of its own. First, what it is.
    type: Literal["json", "html", "feed"] | None = None
    opt_in: bool = False  # a built-in one that is off until the operator names it
    needs: Literal["api-key"] | None = None
    operators: bool | None = None
    table: dict[str, dict[str, str]] = {}
    replace: dict[str, list[str]] = {}
    # Its request.
    method: Literal["get", "post"] | None = None
    url: UrlTemplate | None = None
    param: dict[str, list[str]] = {}
    header: dict[str, Secret] = {}
    body: str | None = None
    browser: bool | None = None
    page_size: Positive | None = None
    count_from: Count | None = None
    last_page: Positive | None = None
    max_query_bytes: Positive | None = None
    skip_query: str | None = None
    # Its response. Of several values, the first that gives something is used.
    results: str | None = None
    join: dict[str, list[str]] = {}
    sort_by: str | None = None
    no_results: str | None = None
    block_page: str | None = None
    block_header: str | None = None
    no_credit: tuple[str, ...] = ()
    overloaded: str | None = None
    corrections: str | None = None
    related: str | None = None
    link: list[str] | None = None
    title: list[str] | None = None
    snippet: list[str] | None = None
    details: tuple[str, ...] = ()  # all of these follow the snippet
    published: list[str] | None = None
    source: list[str] | None = None
    authors: list[str] | None = None
    thumbnail: list[str] | None = None
    image: list[str] | None = None
    width: list[str] | None = None
    height: list[str] | None = None
    embed: list[str] | None = None
    duration: list[str] | None = None
    pdf: list[str] | None = None
    doi: list[str] | None = None

    def __post_init__(self) -> None:
        if self.type and self.extends:
            raise ValueError("takes either `type` or `extends`")
        if self.category is not None:
            if not CATEGORY.fullmatch(self.category):
                raise ValueError('`category` is one word of at most 32 characters, such as "papers-at-home"')
            force_setattr(self, "category", self.category.lower())


_FIELDS = EngineSettings.__struct_fields__
DATA_ENGINE_FIELDS = _FIELDS[_FIELDS.index("type") :]
