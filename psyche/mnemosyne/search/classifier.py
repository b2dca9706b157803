"""A linear classifier over embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Classifier:
    labels: tuple[str, ...]
    weights: NDArray[np.float32]
    """A row for each label, whose last number is the bias."""

    @classmethod
    def fit(cls, vectors: NDArray[np.float32], labels: Sequence[str], *, sharpness: float) -> Self:
        """Logistic regression. `sharpness` is the inverse of its regularisation."""
        from sklearn.linear_model import LogisticRegression  # It takes a second to import.

        model = LogisticRegression(C=sharpness, max_iter=1000).fit(vectors, labels)
        weights = np.column_stack([model.coef_, model.intercept_])
        if len(weights) == 1:  # For two labels there is one row: the second label's odds against the first.
            weights = np.vstack([np.zeros_like(weights), weights])
        return cls(tuple(map(str, model.classes_)), weights.astype(np.float32))

    def probabilities(self, vectors: NDArray[np.float32]) -> list[dict[str, float]]:
        # Not a matrix product, for which numpy would start threads on the chat model's cores.
        scores = np.einsum("vd,ld->vl", vectors, self.weights[:, :-1]) + self.weights[:, -1]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        rows = (odds / odds.sum(axis=1, keepdims=True)).tolist()
        return [dict(zip(self.labels, row, strict=True)) for row in rows]
