"""Appraises a message with a linear model over its embedding and its surface features.

`scripts/fit_appraisal.py` fits the model.
"""

import json
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self, get_args

import numpy as np
from numpy.typing import NDArray

from psyche.elpis.mood import surface
from psyche.types.feelings import Appraisal, Emotion, speaks_of_self_harm

EMOTIONS: tuple[Emotion, ...] = get_args(Emotion)
SCALES = ("valence", "arousal", "dominance", "self_relevance")
SURFACE_ONLY = "surface"
FITTED = files(__package__).joinpath("fitted")

_SURFACE_CONFIDENCE = 0.6

Vector = NDArray[np.float32]
FloatArray = NDArray[np.float64]


def inputs(text: str, vector: Vector | None) -> FloatArray:
    return np.concatenate([[1], surface.features(text), () if vector is None else vector])


def probabilities(logits: FloatArray) -> FloatArray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Weights:
    """The fitted model. It predicts the emotions first, and their probabilities are inputs to the scales."""

    emotions: FloatArray
    scales: FloatArray

    @classmethod
    def named(cls, name: str) -> Self:
        rows = json.loads(FITTED.joinpath(f"{name}.json").read_bytes())
        return cls(
            emotions=np.array([rows[emotion] for emotion in EMOTIONS]),
            scales=np.array([rows[scale] for scale in SCALES]),
        )

    def predict(self, row: FloatArray) -> tuple[FloatArray, FloatArray]:
        chances = probabilities(self.emotions @ row)
        return chances, self.scales @ np.concatenate([row, chances])


class Appraiser:
    def __init__(self, embedder: str) -> None:
        name = Path(embedder).name
        self._surface = Weights.named(SURFACE_ONLY)
        self._full = Weights.named(name) if FITTED.joinpath(f"{name}.json").is_file() else None

    def can_use(self, vector: Vector | None) -> bool:
        """Whether there is an embedding, and a model that was fitted for its embedder."""
        return vector is not None and self._full is not None

    def appraise(self, text: str, vector: Vector | None, novelty: float) -> Appraisal:
        """Appraises a text. `vector` is its embedding, less the mean of everyday messages, at unit length."""
        if vector is not None and self._full:
            chances, scales = self._full.predict(inputs(text, vector))
            reliability = 1.0
        else:
            chances, scales = self._surface.predict(inputs(text, None))
            reliability = _SURFACE_CONFIDENCE
        valence, arousal, dominance, self_relevance = scales.clip([-1, 0, 0, 0], 1).round(3).tolist()
        first, second = (EMOTIONS[place] for place in np.argsort(-chances)[:2])
        confidence = round(reliability * float(chances.max()), 3)
        if speaks_of_self_harm(text):  # Self-harm is too grave to leave to a linear model.
            valence, self_relevance = min(valence, -0.8), max(self_relevance, 0.9)
            arousal, first, second = max(arousal, 0.7), "sadness", "anxiety"
            confidence = reliability
        return Appraisal(
            valence=valence,
            arousal=arousal,
            dominance=dominance,
            novelty=round(novelty, 3),
            self_relevance=self_relevance,
            primary=first,
            secondary=second,
            confidence=confidence,
        )
