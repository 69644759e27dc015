"""The weights that order passages and say how sure an answer is. `benchmarks/fitting.py` fits them."""

import json
import math
from pathlib import Path
from typing import Literal

# The best of the local models that has read the passages.
Basis = Literal["words", "multilingual ranker", "ranker", "reader"]
Signals = dict[str, float]

FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, Signals] = json.loads(FILE.read_bytes())


def weigh(model: str, signals: Signals) -> float:
    weights = WEIGHTS[model]
    return weights.get("bias", 0) + sum(weights.get(name, 0) * value for name, value in signals.items())


def chance(model: str, signals: Signals) -> float:
    return 1 / (1 + math.exp(-weigh(model, signals)))
