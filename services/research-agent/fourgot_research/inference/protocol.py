"""What the agent and the models' process share. It imports little, so that the process starts quickly."""

from typing import Literal, get_args

from msgspec import Struct

Role = Literal["ranker", "multilingual-ranker", "reader", "checker"]
ROLES: tuple[Role, ...] = get_args(Role)

GRAPH, MANIFEST, TOKENIZER = "model.onnx", "manifest.json", "tokenizer.json"  # a prepared folder

Pair = tuple[str, str]
Logits = list[float]
Result = list[Logits] | str  # or why there are none


class Manifest(Struct):
    max_tokens: int
    multilingual: bool


class Request(Struct):
    role: Role
    folder: str
    pairs: list[Pair]
