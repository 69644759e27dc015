"""The models' process. Each line of standard input is a request, and gets one line in reply."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, Truncation

from fourgot.memory import return_freed_memory
from fourgot_research.inference.protocol import (
    GRAPH,
    MANIFEST,
    TOKENIZER,
    Logits,
    Manifest,
    Request,
    Result,
    Role,
)

THREADS = min(4, os.cpu_count() or 1)
MAX_ANSWER_TOKENS = 30
# These get many pairs, each with a thread. The others get a pair or two, each with all the threads.
RANKERS = ("ranker", "multilingual-ranker")


class Classifier:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.folder = folder
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
        self._truncation = Truncation(manifest.max_tokens)
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to Microsoft, from the moment of its import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # errors
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # searches need the CPU too
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # no gain
        options.enable_cpu_mem_arena = False  # each model would keep what its longest texts took
        options.enable_mem_pattern = False  # it keeps a plan for each length of text
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])

    def run(self, first: str, second: str) -> Logits:
        return list(map(float, self._logits(self._encode(first, second))[0]))

    def _encode(self, first: str, second: str) -> Encoding:
        return self._tokenizer.encode(
            (first, second), encode_special_tokens=True, padding=None, truncation=self._truncation
        )

    def _logits(self, pair: Encoding) -> NDArray[np.float32]:
        inputs = {"ids": pair.ids, "types": pair.type_ids, "positions": range(len(pair))}
        outputs = self._session.run(None, {name: np.array(each, np.int64) for name, each in inputs.items()})
        return np.asarray(outputs[0])


class SpanReader(Classifier):
    """It classifies each token of a passage, as the start or the end of the answer to a question."""

    def run(self, question: str, passage: str) -> Logits:
        """The best span's start and end in characters, and its margin over "no answer"."""
        pair = self._encode(question, passage)
        offset = len(self._encode(question, "")) - 1
        logits = self._logits(pair)
        starts, ends = logits[offset:-1].T
        if not (starts.size and passage.strip()):
            return [0, 0, 0]
        lengths = np.arange(len(ends)) - np.arange(len(starts))[:, None]
        scores = np.where((lengths >= 0) & (lengths < MAX_ANSWER_TOKENS), starts[:, None] + ends, -np.inf)
        first, last = divmod(int(scores.argmax()), len(ends))
        text = self._tokenizer.decode(pair.ids[offset + first : offset + last + 1]).strip()
        # The first token of the pair stands for "no answer".
        return [*self._locate(text, passage, first, last), float(scores.max() - logits[0].sum())]

    def _locate(self, text: str, passage: str, first: int, last: int) -> tuple[int, int]:
        """The tokenizer gives no offsets, so tokens are counted word by word."""
        words = list(re.finditer(r"\s*(\S+)", passage))
        owners = [word for word in words for _ in range(self._count_tokens(word[0]))]
        start, end = (owners[min(token, len(owners) - 1)] for token in (first, last))
        at = passage.find(text, start.start(1), end.end())
        return (at, at + len(text)) if at >= 0 else (start.start(1), end.end())

    def _count_tokens(self, text: str) -> int:
        options = {"add_special_tokens": False, "encode_special_tokens": True}
        return len(self._tokenizer.encode(text, padding=None, truncation=None, **options))


def load(role: Role, folder: Path) -> Classifier:
    threads = 1 if role in RANKERS else THREADS
    return SpanReader(folder, threads) if role == "reader" else Classifier(folder, threads)


def main() -> None:
    loaded: dict[Role, Classifier] = {}
    pool = ThreadPoolExecutor(THREADS)
    for line in sys.stdin.buffer:
        request = msgspec.json.decode(line, type=Request)
        role, folder = request.role, Path(request.folder)
        reply: Result
        try:
            if role not in loaded or loaded[role].folder != folder:
                loaded.pop(role, None)
                loaded[role] = load(role, folder)
                return_freed_memory()  # loading frees about as much as it keeps
            model = loaded[role]
            if role in RANKERS:  # the longest first, so that the threads end together
                pairs = sorted(request.pairs, key=lambda pair: -len(pair[1]))
                scoring = {pair: pool.submit(model.run, *pair) for pair in pairs}
                reply = [scoring[pair].result() for pair in request.pairs]
            else:
                reply = [model.run(*pair) for pair in request.pairs]
        except Exception as error:  # by its type alone, since a message might quote the text
            reply = f"it does not run ({type(error).__name__}); delete {folder} to have it fetched again"
        sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
