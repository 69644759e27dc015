"""The models' process. Each line of standard input is a request, and gets one line in reply."""

import os
import sys
from pathlib import Path

import msgspec
import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from fourgot_research.inference.cache import GRAPH, MANIFEST, TOKENIZER, Manifest, Role
from fourgot_research.inference.process import Logits, Request

MAX_THREADS = 4


class Classifier:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
        self._truncation = Truncation(manifest.max_tokens)
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # errors
        options.intra_op_num_threads = min(MAX_THREADS, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # searches need the CPU too
        options.enable_mem_pattern = False  # it keeps a plan for each length of text
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])

    def logits(self, first: str, second: str) -> Logits:
        pair = self._tokenizer.encode(
            (first, second), encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        inputs = {"ids": pair.ids, "types": pair.type_ids, "positions": range(len(pair))}
        outputs = self._session.run(None, {name: np.array(each, np.int64) for name, each in inputs.items()})
        return list(map(float, outputs[0][0]))


def main() -> None:
    onnxruntime.disable_telemetry_events()
    loaded: dict[Role, Classifier] = {}
    for line in sys.stdin.buffer:
        request = msgspec.json.decode(line, type=Request)
        role, folder = request.role, Path(request.folder)
        reply: list[Logits] | str
        try:
            if role not in loaded or loaded[role].folder != folder:
                loaded.pop(role, None)
                loaded[role] = Classifier(folder)
            reply = [loaded[role].logits(*pair) for pair in request.pairs]
        except Exception as error:  # by its type alone, since a message might quote the text
            reply = f"it does not run ({type(error).__name__}); delete {folder} to have it fetched again"
        sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
