"""The sentence-transformers model."""

import functools
from importlib.resources import files

import httpx2
import numpy as np
import torch
from huggingface_hub import constants, get_session
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from psyche.mnemosyne.search.embedders import traits_of
from psyche.types.completions import Embeddings
from psyche.types.errors import ModelError, WindowError

_CONNECT_SECONDS = 10
_PROBES, _SMALL_TALK = (
    files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    for name in ("probes.txt", "small_talk.txt")
)
"""Model-written messages. The probes cover many everyday subjects, and the small talk has no subject."""


class Embedder:
    def __init__(self, name: str) -> None:
        torch.set_num_threads(1)  # The cores belong to the chat model.
        self.name = name
        self._traits = traits_of(name)
        try:
            self._model = _load(name)
        except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise ModelError(
                f"The embedder {name} could not be loaded: {cause}. Check `memory.embedder`, and your "
                "connection if it has not been downloaded yet."
            ) from error
        self._mean_query, mean_passage = (
            self._embed([prefix + probe for probe in _PROBES]).mean(axis=0)
            for prefix in (self._traits.query_prefix, self._traits.passage_prefix)
        )
        self.mean_passage = mean_passage.tobytes()
        small_talk = np.mean(self.queries(_SMALL_TALK), axis=0)
        self._small_talk_direction = small_talk / (np.linalg.norm(small_talk) or 1)
        # The last query's vector is cached, because appraisal and then recall embed the same text.
        self.query = functools.lru_cache(1)(lambda text: self.queries([text])[0].tobytes())

    def passages(self, texts: tuple[str, ...]) -> list[bytes]:
        return [vector.tobytes() for vector in self._embed([self._traits.passage_prefix + t for t in texts])]

    def for_caller(self, texts: tuple[str, ...]) -> Embeddings:
        """Returns the model's own vectors. A text that the model would silently truncate is refused."""
        prefixed = [self._traits.query_prefix + text for text in texts]
        sizes = [len(ids) for ids in self._model.tokenizer(prefixed, verbose=False)["input_ids"]]
        limit = self._model.max_seq_length
        if limit and max(sizes) > limit:
            raise WindowError(
                f"This model's maximum context length is {limit} tokens, "
                f"and an input has {max(sizes)}. Split it."
            )
        return Embeddings(self._embed(prefixed).tolist(), sum(sizes))

    def queries(self, texts: list[str]) -> list[NDArray[np.float32]]:
        """Embeds queries, and subtracts the mean query vector from each.

        Without the subtraction, the nearest passage to any question is whichever sounds most like talk, such
        as "Thanks! Got any tips?"
        """
        vectors = self._embed([self._traits.query_prefix + text for text in texts]) - self._mean_query
        return list((vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)).astype("<f4"))

    def small_talk_cosine(self, query: bytes) -> float:
        """Returns the cosine between a query's vector and the mean direction of small talk."""
        return float(np.frombuffer(query, "<f4") @ self._small_talk_direction)

    def _embed(self, texts: list[str]) -> NDArray[np.float32]:
        # Larger batches spend more on padding than they save.
        vectors = self._model.encode(texts, batch_size=4, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, "<f4")


def _load(name: str) -> SentenceTransformer:
    try:
        return SentenceTransformer(name, device="cpu", local_files_only=True)
    except (OSError, ValueError):
        # Offline, the download below would retry for over a minute. A HEAD request fails at once.
        get_session().head(constants.ENDPOINT, timeout=_CONNECT_SECONDS)
        return SentenceTransformer(name, device="cpu")
