"""Decides whether a message calls for care, with one small classifier over its words and one over its
embedding. `scripts/fit_care.py` fits both.
"""

import functools
import json
import math
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np

from psyche.elpis.mood import surface
from psyche.elpis.mood.appraiser import FITTED, FloatArray, Vector, inputs, probabilities
from psyche.types.feelings import speaks_of_self_harm

Need = Literal["ordinary", "distress", "crisis"]
NEEDS: tuple[Need, ...] = get_args(Need)
FITTED_CARE = FITTED.joinpath("care")
WORDS_ONLY = "words"

_CONCERN = np.array([0, 1, 1.25])
"""What the chance of each of `NEEDS` adds to a message's score. A missed crisis costs the most."""
_MIN_SCORE = 0.5
_MIN_SCORE_BY_WORDS = 0.7
"""The least score for care with no embedding. It is higher, so that a mere guess is not enough."""
_EMBEDDING_SHARE = 0.6
_MIN_CRISIS_CHANCE = 0.5
_STEM_LETTERS = 6


def terms(text: str) -> set[str]:
    """A text's words, cut to a stem and without apostrophes, and each pair of neighbouring words."""
    plain = re.sub("['’]", "", surface.shortened(text).casefold())
    words = [word[:_STEM_LETTERS] for word in re.findall(r"\w+", plain)]
    return {*words, *(f"{first} {second}" for first, second in pairwise(words))}


def surface_inputs(text: str) -> FloatArray:
    return np.concatenate([inputs(text, None), surface.cue_features(text, "care_cues.toml")])


@dataclass(frozen=True)
class WordWeights:
    """The classifier that needs no embedder. Each row of weights has a number for each of `NEEDS`."""

    surface: FloatArray
    terms: dict[str, list[float]]

    @classmethod
    @functools.cache
    def fitted(cls) -> Self:
        rows = json.loads(FITTED_CARE.joinpath(f"{WORDS_ONLY}.json").read_bytes())
        return cls(surface=np.array(rows["surface"]), terms=rows["terms"])

    def chances(self, text: str) -> FloatArray:
        found = sorted(terms(text))
        known = np.sum([self.terms[term] for term in found if term in self.terms], axis=0)
        return probabilities(surface_inputs(text) @ self.surface + known / math.sqrt(len(found) or 1))


class CareClassifier:
    def __init__(self, embedder: str) -> None:
        fitted = FITTED_CARE.joinpath(f"{Path(embedder).name}.json")
        self._embedding = np.array(json.loads(fitted.read_bytes())) if fitted.is_file() else None

    def calls_for_care(self, text: str, vector: Vector | None) -> bool:
        """Whether a message shows real distress. `vector` is its embedding, as for an appraisal."""
        if speaks_of_self_harm(text):
            return True
        by_words = WordWeights.fitted().chances(text)
        if vector is None or self._embedding is None:
            return bool(by_words @ _CONCERN >= _MIN_SCORE_BY_WORDS)
        by_embedding = probabilities(np.concatenate([[1], vector]) @ self._embedding)
        chances = _EMBEDDING_SHARE * by_embedding + (1 - _EMBEDDING_SHARE) * by_words
        return bool(chances @ _CONCERN >= _MIN_SCORE)


def is_crisis(text: str) -> bool:
    """Whether a message that called for care suggests self-harm. It is unreliable on any other message."""
    chance = WordWeights.fitted().chances(text)[NEEDS.index("crisis")]
    return speaks_of_self_harm(text) or bool(chance >= _MIN_CRISIS_CHANCE)
