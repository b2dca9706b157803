"""A model as sentence-transformers runs it. Importing this module takes seconds, and 400 MB."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from huggingface_hub import constants, get_session
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from psyche.mnemosyne.search.encoders.onnx_encoder import GRAPH, TOKENIZER
from psyche.proxies import check_proxies

Model = TypeVar("Model")

_CONNECT_SECONDS = 10


class TorchEncoder:
    def __init__(self, name: str) -> None:
        torch.set_num_threads(1)  # The cores belong to the chat model.
        self._model = load_cached_first(SentenceTransformer, name)
        self.max_tokens = self._model.max_seq_length

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # Larger batches spend more on padding than they save.
        vectors = self._model.encode(
            list(texts), batch_size=4, normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, "<f4")

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [len(ids) for ids in self._model.tokenizer(list(texts), verbose=False)["input_ids"]]

    def export(self, folder: Path) -> None:
        """Writes the files that `OnnxEncoder` reads. Not every model allows it, and any error may result."""
        original = self._model.tokenizer
        tokenizer = Tokenizer.from_str(original.backend_tokenizer.to_str())
        tokenizer.enable_truncation(self.max_tokens or original.model_max_length)
        tokenizer.enable_padding(
            direction=original.padding_side, pad_id=original.pad_token_id, pad_token=original.pad_token
        )
        tokenizer.save(str(folder / TOKENIZER))
        # Of two lengths, so that the traced graph does not leave out the handling of padding.
        sample = original(["One.", "And a longer one."], padding=True, return_tensors="pt")
        inputs = ["input_ids", "attention_mask"]
        with warnings.catch_warnings(
            action="ignore"
        ):  # Tracing warns of much. The result is checked instead.
            torch.onnx.export(
                _Pipeline(self._model).eval(),
                tuple(sample[name] for name in inputs),
                folder / GRAPH,
                input_names=inputs,
                dynamic_axes={name: {0: "texts", 1: "tokens"} for name in inputs},
                dynamo=False,
            )


class _Pipeline(torch.nn.Module):
    """The model with its pooling, taking plain tensors as the exporter requires."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        features = self.model({"input_ids": input_ids, "attention_mask": attention_mask})
        vectors: torch.Tensor = features["sentence_embedding"]
        return vectors


def load_cached_first(load: Callable[..., Model], name: str) -> Model:
    """Loads a model without touching the network, unless it has yet to be downloaded."""
    try:
        return load(name, device="cpu", local_files_only=True)
    except (OSError, ValueError):
        check_proxies()
        # Offline, the download below would retry for over a minute. A HEAD request fails at once.
        get_session().head(constants.ENDPOINT, timeout=_CONNECT_SECONDS)
        return load(name, device="cpu")
