"""The embedder that finds the passage which answers a question."""

import functools
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from psyche.mnemosyne.search.classifier import Classifier
from psyche.mnemosyne.search.embedders import traits_of
from psyche.mnemosyne.search.encoders.encoder import unit_rows
from psyche.mnemosyne.search.encoders.fitting import Arrays, examples, fingerprint, fitted_once
from psyche.mnemosyne.search.encoders.loading import advice_for, open_encoder
from psyche.types.completions import Embeddings
from psyche.types.errors import WindowError

_PROBES = files(__package__).joinpath("probes.txt").read_text(encoding="utf-8").splitlines()
"""Model-written messages on many everyday subjects."""
_INTENT_SHARPNESS = 10


class Embedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._traits = traits_of(name)
        self._encoder = open_encoder(name, advice_for("memory.embedder"))
        method = (self._traits, _PROBES, _INTENT_SHARPNESS)
        fitted = fitted_once(name, f"intents-{fingerprint(method)}", self._fit)
        self._mean_query = fitted["mean_query"]
        self.mean_passage = fitted["mean_passage"].tobytes()
        self.intents = Classifier(tuple(map(str, fitted["labels"])), fitted["weights"])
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

    def _fit(self) -> Arrays:
        mean_query, mean_passage = (
            self._encoder.encode([prefix + probe for probe in _PROBES]).mean(axis=0)
            for prefix in (self._traits.query_prefix, self._traits.passage_prefix)
        )
        labelled = examples("intents.tsv")
        if not self._traits.multilingual:
            labelled += [["other_language", text] for (text,) in examples("other_languages.txt")]
        vectors = self._encoder.encode([self._traits.query_prefix + text for _, text in labelled])
        labels = [label for label, _ in labelled]
        intents = Classifier.fit(unit_rows(vectors - mean_query), labels, sharpness=_INTENT_SHARPNESS)
        return {
            "mean_query": mean_query,
            "mean_passage": mean_passage,
            "labels": np.array(intents.labels),
            "weights": intents.weights,
        }
