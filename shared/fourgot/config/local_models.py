"""Settings of the small models that rank passages and check claims."""

from typing import Annotated

from msgspec import Meta

from fourgot.config.values import Section

ModelName = Annotated[str, Meta(pattern=r"\S", description="a model's name on the hub, or a folder")]


class LocalModelSettings(Section, frozen=True):
    enabled: bool = True
    ranker: ModelName = "cross-encoder/ms-marco-MiniLM-L6-v2"
    checker: ModelName = "cross-encoder/nli-deberta-v3-xsmall"
