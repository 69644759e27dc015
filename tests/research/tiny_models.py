"""Classifiers of each supported type, with two small layers of seeded random weights."""

import json
import zlib

import numpy as np
from safetensors.numpy import save_file

HIDDEN, POSITIONS = 16, 64
WORDS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "the", "bridge", "is", "long", "how", "river", "floods"]
LABELS = {0: "neutral", 1: "CONTRADICTION", 2: "entailment"}

ROBERTA = {"type_vocab_size": 1, "pad_token_id": 1}
DEBERTA = {
    "type_vocab_size": 0, "relative_attention": True, "position_buckets": 8, "share_att_key": True,
    "norm_rel_ebd": "layer_norm", "pos_att_type": ["p2c", "c2p"], "position_biased_input": False,
    "pooler_hidden_size": HIDDEN,
}  # fmt: skip
TYPES = {
    "bert": ("bert", "", ("bert.pooler.dense", "classifier"), {"type_vocab_size": 2}),
    "roberta": ("roberta", "", ("classifier.dense", "classifier.out_proj"), ROBERTA),
    "xlm-roberta": ("roberta", "", ("classifier.dense", "classifier.out_proj"), ROBERTA),
    "deberta-v2": ("deberta", "_proj", ("pooler.dense", "classifier"), DEBERTA),
}


def write_model(folder, model_type, labels=LABELS):
    body, suffix, (pooler, classifier), particular = TYPES[model_type]
    config = {
        "model_type": model_type, "vocab_size": len(WORDS), "hidden_size": HIDDEN, "num_hidden_layers": 2,
        "num_attention_heads": 2, "intermediate_size": HIDDEN, "max_position_embeddings": POSITIONS,
        "layer_norm_eps": 1e-7, "id2label": labels, **particular,
    }  # fmt: skip
    rows = {"word": len(WORDS), "position": POSITIONS, "token_type": config["type_vocab_size"]}
    shapes = {f"{body}.embeddings.{name}_embeddings.weight": (count, HIDDEN) for name, count in rows.items()}
    shapes[f"{body}.encoder.rel_embeddings.weight"] = (16, HIDDEN)
    layers = [pooler, classifier, f"{body}.embeddings.LayerNorm", f"{body}.encoder.LayerNorm"]
    parts = [f"attention.self.{name}{suffix}" for name in ("query", "key", "value")]
    parts += ["intermediate.dense", "attention.output.dense", "attention.output.LayerNorm"]
    parts += ["output.dense", "output.LayerNorm"]
    for name in layers + [f"{body}.encoder.layer.{number}.{part}" for number in (0, 1) for part in parts]:
        outputs = len(labels) if name == classifier else HIDDEN
        shapes[f"{name}.weight"] = (outputs,) if name.endswith("Norm") else (outputs, HIDDEN)
        shapes[f"{name}.bias"] = (outputs,)

    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(_tokenizer(paired_type=int(model_type == "bert"))))
    save_file({name: _weights(name, shape) for name, shape in shapes.items()}, folder / "model.safetensors")
    return folder


def _weights(name, shape):
    values = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.3, shape)
    return (values + name.endswith("Norm.weight")).astype(np.float32)


def _tokenizer(paired_type):
    def piece(kind, name, type_id=0):
        return {kind: {"id": name, "type_id": type_id}}

    first = [piece("SpecialToken", "[CLS]"), piece("Sequence", "A"), piece("SpecialToken", "[SEP]")]
    second = [piece("Sequence", "B", paired_type), piece("SpecialToken", "[SEP]", paired_type)]
    special = {name: {"id": name, "ids": [WORDS.index(name)], "tokens": [name]} for name in WORDS[2:4]}
    return {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": first,
            "pair": first + second,
            "special_tokens": special,
        },
        "model": {"type": "WordLevel", "vocab": {w: n for n, w in enumerate(WORDS)}, "unk_token": "[UNK]"},
    }
