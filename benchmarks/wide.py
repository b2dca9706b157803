"""A model of Qwen3.5-4B's shape and quantisation, with random weights and `tiny`'s smaller vocabulary."""

import sys
from pathlib import Path

import gguf
import numpy as np

from benchmarks.peers import FOLDER
from tests.support import random_model

SHAPE = random_model.Shape(
    layers=32,
    width=2560,
    feed_forward=9216,
    heads=16,
    kv_heads=4,
    head=256,
    state=128,
    key_groups=16,
    value_heads=32,
)
_Q4_K = gguf.GGMLQuantizationType.Q4_K
_BLOCK_WEIGHTS, _BLOCK_BYTES = gguf.GGML_QUANT_SIZES[_Q4_K]


def model(tiny: str) -> Path:
    path = FOLDER / "wide.gguf"
    if not path.exists():
        print(f"Writing {path} (2 GB)", file=sys.stderr)
        FOLDER.mkdir(parents=True, exist_ok=True)
        writer = gguf.GGUFWriter(draft := path.with_suffix(".part"), "qwen35")
        fields = gguf.GGUFReader(tiny).fields
        for name, field in fields.items():
            if name.startswith("tokenizer.ggml."):
                writer.add_key_value(name, field.contents(), *field.types[:2])
        writer.add_chat_template(random_model.REWRITING)
        random_model.finish(writer, "qwen35", SHAPE, len(fields["tokenizer.ggml.tokens"].data), _quantised)
        draft.rename(path)
    return path


def _quantised(
    random: np.random.Generator, rows: int, columns: int
) -> tuple[np.ndarray, gguf.GGMLQuantizationType]:
    """A block is a step and an offset, twelve bytes that scale those by one, and the weights' nibbles."""
    blocks = random.integers(256, size=(rows, columns // _BLOCK_WEIGHTS, _BLOCK_BYTES), dtype=np.uint8)
    step = columns**-0.5 / np.arange(16).std()
    blocks[..., :4] = np.array([step, 7.5 * step], np.float16).view(np.uint8)
    blocks[..., 4:16] = [1] * 8 + [0x11] * 4
    return blocks.reshape(rows, -1), _Q4_K
