"""The embedder that notices when something the user said bears on a later message.

An embedder alone finds what is alike. But "Where should we go in March?" is less like "I can't stand the
cold" than it is like "Have a good trip!". So two things are fitted to the embedder from examples: a linear
map from a message towards the statements that would bear on it, and a weight for how much a sentence tells.
"""

import numpy as np
from numpy.typing import NDArray

from psyche.mnemosyne.search.classifier import Classifier
from psyche.mnemosyne.search.embedders import traits_of
from psyche.mnemosyne.search.encoders.encoder import unit_rows
from psyche.mnemosyne.search.encoders.fitting import Arrays, examples, fingerprint, fitted_once
from psyche.mnemosyne.search.encoders.loading import advice_for, open_encoder
from psyche.mnemosyne.search.unasked.statement_worker.requests import Reading

_RIDGE = 5.0
_SHARE_OF_MAP = 0.8
"""The rest of a message's vector is left as it is, which keeps the subjects that the examples lack."""
_WEIGHT_SHARPNESS, _LANGUAGE_SHARPNESS = 3.0, 100.0
_MOST_UNREADABLE = 0.5


class StatementEmbedder:
    def __init__(self, name: str) -> None:
        self._traits = traits_of(name)
        self._encoder = open_encoder(name, advice_for("memory.association_embedder"))
        method = fingerprint((self._traits, _RIDGE, _SHARE_OF_MAP, _WEIGHT_SHARPNESS, _LANGUAGE_SHARPNESS))
        self.identity = f"{name} {method}"
        fitted = fitted_once(name, f"statements-{method}", self._fit)
        self._mean_statement, self._mean_message = fitted["mean_statement"], fitted["mean_message"]
        self._map = fitted["map"]
        self._weights = Classifier(("passing", "personal"), fitted["weights"])
        self._languages = Classifier(("english", "other"), fitted["languages"])

    def read(self, sentences: tuple[str, ...]) -> list[Reading]:
        vectors = self._encode(list(sentences))
        centred = unit_rows(vectors - self._mean_statement).astype("<f2")
        weights, unreadable = self._weights.probabilities(vectors), self._unreadable(vectors)
        return [
            Reading(centred[place].tobytes(), weights[place]["personal"], unreadable[place])
            for place in range(len(sentences))
        ]

    def towards_statements(self, message: str) -> NDArray[np.float32] | None:
        """The direction in which the statements that bear on a message lie. None if it cannot be read."""
        vectors = self._encode([message])
        if self._unreadable(vectors)[0] > _MOST_UNREADABLE:
            return None
        return unit_rows(np.einsum("m,ms->s", vectors[0] - self._mean_message, self._map))

    def _unreadable(self, vectors: NDArray[np.float32]) -> list[float]:
        if self._traits.multilingual:
            return [0.0] * len(vectors)
        return [probabilities["other"] for probabilities in self._languages.probabilities(vectors)]

    def _encode(self, texts: list[str]) -> NDArray[np.float32]:
        """Models that have prefixes use the query's for both sides of a task that is not a search."""
        return self._encoder.encode([self._traits.query_prefix + text for text in texts])

    def _fit(self) -> Arrays:
        pairs, labelled = examples("pairs.tsv"), examples("sentences.tsv")
        # A request for advice may or may not tell something of its writer, so it is no example of either.
        labelled += [
            ["personal" if intent == "telling" else "passing", text]
            for intent, text in examples("intents.tsv")
            if intent != "advice"
        ]
        statements, messages = (self._encode([pair[side] for pair in pairs]) for side in (0, 1))
        sentences = self._encode([text for _, text in labelled])
        foreign = self._encode([text for (text,) in examples("other_languages.txt")])

        # Ridge regression from each message to its statement.
        sources, targets = (unit_rows(side - side.mean(axis=0)) for side in (messages, statements))
        identity = np.eye(sources.shape[1])
        regression = np.linalg.solve(sources.T @ sources + _RIDGE * identity, sources.T @ targets)

        english = np.vstack([statements, sentences])
        told = ["personal"] * len(statements) + [label for label, _ in labelled]
        languages = ["english"] * len(english) + ["other"] * len(foreign)
        return {
            "mean_statement": statements.mean(axis=0),
            "mean_message": messages.mean(axis=0),
            "map": (_SHARE_OF_MAP * regression + (1 - _SHARE_OF_MAP) * identity).astype(np.float32),
            "weights": Classifier.fit(english, told, sharpness=_WEIGHT_SHARPNESS).weights,
            "languages": Classifier.fit(
                np.vstack([english, foreign]), languages, sharpness=_LANGUAGE_SHARPNESS
            ).weights,
        }
