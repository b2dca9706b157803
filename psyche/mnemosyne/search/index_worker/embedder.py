"""The embedder that finds the passage which answers a question."""

import functools
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from psyche.mnemosyne.search.embedders import traits_of
from psyche.mnemosyne.search.encoders.encoder import unit_rows
from psyche.mnemosyne.search.encoders.loading import open_encoder
from psyche.types.completions import Embeddings
from psyche.types.errors import WindowError

_PROBES, _SMALL_TALK = (
    files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    for name in ("probes.txt", "small_talk.txt")
)
"""Model-written messages. The probes cover many everyday subjects, and the small talk has no subject."""


class Embedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._traits = traits_of(name)
        self._encoder = open_encoder(name, "memory.embedder")
        self._mean_query, mean_passage = (
            self._encoder.encode([prefix + probe for probe in _PROBES]).mean(axis=0)
            for prefix in (self._traits.query_prefix, self._traits.passage_prefix)
        )
        self.mean_passage = mean_passage.tobytes()
        small_talk = np.mean(self.queries(_SMALL_TALK), axis=0)
        self._small_talk_direction = small_talk / (np.linalg.norm(small_talk) or 1)
        # The last query's vector is cached, because appraisal and then recall embed the same text.
        self.query = functools.lru_cache(1)(lambda text: self.queries([text])[0].tobytes())

    def passages(self, texts: tuple[str, ...]) -> list[bytes]:
        return [
            vector.tobytes()
            for vector in self._encoder.encode([self._traits.passage_prefix + t for t in texts])
        ]

    def for_caller(self, texts: tuple[str, ...]) -> Embeddings:
        """Returns the model's own vectors. A text that the model would silently truncate is refused."""
        prefixed = [self._traits.query_prefix + text for text in texts]
        sizes = self._encoder.count_tokens(prefixed)
        limit = self._encoder.max_tokens
        if limit and max(sizes) > limit:
            raise WindowError(
                f"This model's maximum context length is {limit} tokens, "
                f"and an input has {max(sizes)}. Split it."
            )
        return Embeddings(self._encoder.encode(prefixed).tolist(), sum(sizes))

    def queries(self, texts: list[str]) -> list[NDArray[np.float32]]:
        """Embeds queries, and subtracts the mean query vector from each.

        Without the subtraction, the nearest passage to any question is whichever sounds most like talk, such
        as "Thanks! Got any tips?"
        """
        vectors = (
            self._encoder.encode([self._traits.query_prefix + text for text in texts]) - self._mean_query
        )
        return list(unit_rows(vectors))

    def small_talk_cosine(self, query: bytes) -> float:
        """Returns the cosine between a query's vector and the mean direction of small talk."""
        return float(np.frombuffer(query, "<f4") @ self._small_talk_direction)
