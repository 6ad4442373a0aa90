"""An embedding model on ONNX Runtime."""

import hashlib
import os
from itertools import combinations
from pathlib import Path

import numpy as np

from adeproj.search.layout import Array

MOST_TOKENS = 256
_UNRELATED = (
    "The ferry leaves the harbour at noon.",
    "Which chord comes after the second verse?",
    "Rename the variable and run the linter again.",
    "Her grandmother grew plums behind the barn.",
    "Is the mortgage rate fixed for ten years?",
    "The goalkeeper sprained his wrist.",
    "Granite forms when magma cools slowly.",
    "Parliament will vote on the treaty.",
)


class Encoder:
    """Turns a text into a vector of length 1. Any thread may use it, and it leaves Python's lock free meanwhile."""

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it reports to its maker, unless this is set before it loads
        import onnxruntime  # noqa: PLC0415
        import tokenizers  # noqa: PLC0415

        settings = tokenizers.Tokenizer.from_file(tokenizer)
        settings.padding = None
        settings.truncation = tokenizers.Truncation(MOST_TOKENS)
        self._tokenizer = settings.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are for turns
        options.enable_cpu_mem_arena = False  # both would keep memory for the longest text ever seen
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = {each.name for each in self._session.get_inputs()}
        with weights.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        vectors = [self.encode(text) for text in _UNRELATED]
        self.dimensions = len(vectors[0])
        self.baseline = float(np.mean([one @ other for one, other in combinations(vectors, 2)]))
        """The cosine of texts that have nothing in common. It is near 0 for some models, and 0.7 for others."""

    def encode(self, text: str) -> Array:
        """Take one text at a time, since a quantized model's answer depends on the rest of its batch."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        by_token = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        mean = by_token.reshape(-1, by_token.shape[-1]).mean(axis=0, dtype=np.float32)
        vector: Array = mean / np.linalg.norm(mean)
        return vector
