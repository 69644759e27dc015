"""A model's weights as an ONNX graph with 8-bit matrices, built without torch.

The graph takes one pair of texts at a time. So it needs no padding or mask, and a pair's score does
not depend on what it is scored with.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from msgspec import Struct, field
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from fourgot.errors import OperatorError

Array = NDArray[Any]

MAX_TOKENS = 512
OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]


class Architecture(Struct):
    """What conversion reads in config.json."""

    model_type: str
    architectures: list[str] = []
    hidden_size: int = 0
    num_hidden_layers: int = 0
    num_attention_heads: int = 1
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12
    max_position_embeddings: int = MAX_TOKENS
    position_embedding_type: str = "absolute"
    type_vocab_size: int = 0
    pad_token_id: int = 0
    id2label: dict[int, str] = field(default_factory=lambda: {0: "LABEL_0", 1: "LABEL_1"})
    # DeBERTa alone:
    position_biased_input: bool = True
    position_buckets: int = 0
    max_relative_positions: int = -1
    share_att_key: bool = False
    conv_kernel_size: int = 0

    @property
    def first_position(self) -> int:
        return self.pad_token_id + 1 if self.model_type.endswith("roberta") else 0

    @property
    def max_tokens(self) -> int:
        return min(MAX_TOKENS, self.max_position_embeddings - self.first_position)


class Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weight: Callable[[str], Array], epsilon: float) -> None:
        self.weight = weight
        self.epsilon = epsilon
        self.model = helper.make_model(helper.make_graph([], "model", [], []), opset_imports=OPSETS)
        self.model.ir_version = 10

    def input(self, name: str) -> str:
        self.model.graph.input.append(helper.make_tensor_value_info(name, TensorProto.INT64, ["tokens"]))
        return name

    def output(self, name: str) -> onnx.ModelProto:
        self.model.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return self.model

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """An input is an earlier result's name, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{kind}{len(self.model.graph.node)}"
        self.model.graph.node.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def parameters(self, name: str) -> tuple[Array, Array]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def linear(self, x: str, name: str) -> str:
        weight, bias = self.parameters(name)
        # Seven bits, because x86 adds pairs of 8-bit products in 16 bits, which would overflow.
        rows, scales = _quantise(weight, largest=63)
        return self.op("DynamicQuantizeMatMul", x, rows.T, scales, "", bias, domain="com.microsoft")

    def exact_linear(self, x: str, name: str) -> str:
        return self.op("Gemm", x, *self.parameters(name), transB=1)

    def normalise(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.parameters(f"{name}.LayerNorm"), epsilon=self.epsilon)

    def embed(self, ids: str, name: str) -> str:
        rows, scales = _quantise(self.weight(f"{name}.weight"), largest=127)
        chosen = self.op("Cast", self.op("Gather", rows, ids), to=TensorProto.FLOAT)
        return self.op("Mul", chosen, self.op("Gather", scales[:, None], ids))

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


class Bert:
    BODY = "bert"
    PROJECTIONS = ("query", "key", "value")
    HEAD = ("bert.pooler.dense", "Tanh", "classifier")
    SCORE_TERMS = 1

    def __init__(self, architecture: Architecture, weight: Callable[[str], Array]) -> None:
        self.architecture = architecture
        self.graph = Graph(weight, architecture.layer_norm_eps)
        self.heads = architecture.num_attention_heads
        self.head_size = architecture.hidden_size // self.heads

    def classifier(self, labels: list[int]) -> onnx.ModelProto:
        """Gives the logits of these labels, in this order."""
        graph, (pooler, activation, classifier) = self.graph, self.HEAD
        pooled = graph.op(activation, graph.exact_linear(self.encoder(first_token_only=True), pooler))
        return graph.output(graph.op("Gather", graph.exact_linear(pooled, classifier), labels, axis=1))

    def reader(self) -> onnx.ModelProto:
        """Gives two logits for each token: that the answer starts there, and that it ends there."""
        return self.graph.output(self.graph.exact_linear(self.encoder(first_token_only=False), "qa_outputs"))

    def encoder(self, *, first_token_only: bool) -> str:
        graph, last = self.graph, self.architecture.num_hidden_layers - 1
        x = self.embeddings(graph.input("ids"), graph.input("types"), graph.input("positions"))
        for number in range(last + 1):
            x = self.layer(x, f"{self.BODY}.encoder.layer.{number}", first_token_only and number == last)
        return x

    def embeddings(self, ids: str, types: str, positions: str) -> str:
        graph, architecture, name = self.graph, self.architecture, f"{self.BODY}.embeddings"
        x = graph.embed(ids, f"{name}.word_embeddings")
        if architecture.position_biased_input:
            table = graph.weight(f"{name}.position_embeddings.weight")[architecture.first_position :]
            x = graph.op("Add", x, graph.op("Gather", table, positions))
        if architecture.type_vocab_size:
            table = graph.weight(f"{name}.token_type_embeddings.weight")
            x = graph.op("Add", x, graph.op("Gather", table, graph.op("Min", types, len(table) - 1)))
        return graph.normalise(x, name)

    def layer(self, x: str, name: str, first_token_only: bool) -> str:
        graph = self.graph
        attended = self.attention(x, f"{name}.attention.self")
        if first_token_only:
            x, attended = graph.op("Gather", x, [0]), graph.op("Gather", attended, [0])
        x = self.residual(x, attended, f"{name}.attention.output")
        widened = graph.op("Gelu", graph.linear(x, f"{name}.intermediate.dense"))
        return self.residual(x, widened, f"{name}.output")

    def residual(self, x: str, change: str, name: str) -> str:
        return self.graph.normalise(self.graph.op("Add", x, self.graph.linear(change, f"{name}.dense")), name)

    def attention(self, x: str, name: str) -> str:
        graph = self.graph
        query, key, value = (self.by_head(graph.linear(x, f"{name}.{each}")) for each in self.PROJECTIONS)
        scale = np.float32((self.SCORE_TERMS * self.head_size) ** -0.5)
        shares = graph.op("Softmax", graph.op("Mul", self.scores(query, key, name), scale))
        by_token = graph.op("Transpose", graph.op("MatMul", shares, value), perm=[1, 0, 2])
        return graph.op("Reshape", by_token, [0, -1])

    def by_head(self, x: str) -> str:
        return self.graph.op("Transpose", self.graph.op("Reshape", x, [0, self.heads, -1]), perm=[1, 0, 2])

    def scores(self, query: str, key: str, name: str) -> str:
        return self.graph.op("MatMul", query, self.graph.op("Transpose", key, perm=[0, 2, 1]))


class Roberta(Bert):
    BODY = "roberta"
    HEAD = ("classifier.dense", "Tanh", "classifier.out_proj")


class Deberta(Bert):
    """Attention also scores each token against its distance from the other: arxiv.org/abs/2006.03654"""

    BODY = "deberta"
    PROJECTIONS = ("query_proj", "key_proj", "value_proj")
    HEAD = ("pooler.dense", "Gelu", "classifier")
    SCORE_TERMS = 3

    def embeddings(self, ids: str, types: str, positions: str) -> str:
        graph = self.graph
        table = graph.weight("deberta.encoder.rel_embeddings.weight")
        gain, bias = graph.parameters("deberta.encoder.LayerNorm")
        spread = np.sqrt(table.var(1, keepdims=True) + graph.epsilon)
        self.distance_embeddings = (table - table.mean(1, keepdims=True)) / spread * gain + bias

        distances = graph.op("Sub", graph.op("Unsqueeze", positions, [1]), positions)
        buckets = graph.op("Gather", self.buckets(), graph.op("Add", distances, MAX_TOKENS))
        # A short text uses few of the buckets, and is multiplied with only those.
        flat = graph.op("Reshape", buckets, [-1])
        self.used = graph.op("ReduceMin", flat), graph.op("Add", graph.op("ReduceMax", flat), 1)
        self.bucket_of_pair = graph.op("Expand", graph.op("Sub", buckets, self.used[0]), [self.heads, 1, 1])
        return super().embeddings(ids, types, positions)

    def buckets(self) -> Array:
        """For each distance from -MAX_TOKENS on: its own bucket if near, a logarithmic one if far."""
        architecture = self.architecture
        count, near = architecture.position_buckets, architecture.position_buckets // 2
        farthest = max(architecture.max_relative_positions, 0) or architecture.max_position_embeddings
        distance = np.arange(-MAX_TOKENS, MAX_TOKENS)
        reach = np.log(np.maximum(abs(distance), near) / near) / np.log((farthest - 1) / near)
        far = np.sign(distance) * (np.ceil(reach * (near - 1)) + near)
        bucket = np.where(abs(distance) <= near, distance, far)
        return np.asarray(np.clip(bucket + count, 0, 2 * count - 1), np.int64)

    def scores(self, query: str, key: str, name: str) -> str:
        graph = self.graph
        of_query = self.against_distances(query, f"{name}.key_proj")
        of_key = graph.op(
            "Transpose", self.against_distances(key, f"{name}.query_proj", True), perm=[0, 2, 1]
        )
        return graph.op("Sum", super().scores(query, key, name), of_query, of_key)

    def against_distances(self, x: str, projection: str, reverse: bool = False) -> str:
        graph = self.graph
        weight, bias = graph.parameters(projection)
        projected = (self.distance_embeddings @ weight.T + bias).reshape(-1, self.heads, self.head_size)
        scores = graph.op("MatMul", x, graph.op("Slice", projected.transpose(1, 2, 0), *self.used, [2]))
        buckets = (
            graph.op("Transpose", self.bucket_of_pair, perm=[0, 2, 1]) if reverse else self.bucket_of_pair
        )
        return graph.op("GatherElements", scores, buckets, axis=2)


BUILDERS = {"bert": Bert, "roberta": Roberta, "xlm-roberta": Roberta, "deberta-v2": Deberta}


def check_architecture(architecture: Architecture, task: str) -> None:
    kind = architecture.model_type
    if kind not in BUILDERS:
        raise OperatorError(f'its type is "{kind}", and not one of {", ".join(BUILDERS)}')
    if others := [name for name in architecture.architectures if task not in name]:
        raise OperatorError(f"it is a {others[0]}, and not a model for {task}")
    is_usual = architecture.hidden_act == "gelu" and architecture.position_embedding_type == "absolute"
    if kind == "deberta-v2":
        is_usual &= architecture.share_att_key and architecture.position_buckets > 0
    if not is_usual or architecture.conv_kernel_size:
        raise OperatorError(f"it is a variant of {kind} that 4got cannot run")


def _quantise(matrix: Array, largest: int) -> tuple[Array, Array]:
    """Whole numbers up to `largest`, and for each row the scale that restores it. Uses up `matrix`."""
    scales = np.maximum(np.maximum(matrix.max(1), -matrix.min(1)), 1e-12) / largest
    matrix /= scales[:, None]
    return matrix.round(out=matrix).astype(np.int8), scales
