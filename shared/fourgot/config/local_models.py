"""Settings of the small models that rank passages, find answers in them and check claims."""

from typing import Annotated

from msgspec import Meta

from fourgot.config.values import Section

ModelName = Annotated[str, Meta(pattern=r"\S", description="a model's name on the hub, or a folder")]


class LocalModelSettings(Section, frozen=True):
    enabled: bool = True
    ranker: ModelName = "cross-encoder/ms-marco-MiniLM-L6-v2"
    multilingual_ranker: ModelName = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    reader: ModelName = "deepset/tinyroberta-squad2"
    checker: ModelName = "cross-encoder/nli-deberta-v3-xsmall"
