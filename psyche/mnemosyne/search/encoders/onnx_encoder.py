"""A model's fast form: its whole pipeline as one ONNX graph, which runs without torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from psyche.mnemosyne.search.encoders.encoder import unit_rows

GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"

_BATCH = 8


class OnnxEncoder:
    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The cores belong to the chat model.
        options.enable_cpu_mem_arena = False  # It would keep the memory of the longest batch for good.
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._truncation = self._tokenizer.truncation or {}
        self.max_tokens: int | None = self._truncation["max_length"]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # Texts of like length are batched together, so that little is spent on padding.
        order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
        batches = (order[start : start + _BATCH] for start in range(0, len(order), _BATCH))
        vectors = np.concatenate([self._run([texts[place] for place in batch]) for batch in batches])
        return unit_rows(vectors[np.argsort(order)])

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        self._tokenizer.no_truncation()
        try:
            return [len(self._tokenizer.encode(text)) for text in texts]
        finally:
            self._tokenizer.enable_truncation(**self._truncation)

    def _run(self, texts: list[str]) -> NDArray[np.float32]:
        encodings = self._tokenizer.encode_batch(texts)
        inputs = {
            "input_ids": np.array([encoding.ids for encoding in encodings], np.int64),
            "attention_mask": np.array([encoding.attention_mask for encoding in encodings], np.int64),
        }
        return np.asarray(self._session.run(None, inputs)[0], np.float32)
