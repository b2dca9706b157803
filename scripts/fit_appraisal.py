"""Fits the appraisal models, and writes them into the package. See docs/mood.md.

Run it again after changing the surface features or the embedder's probes.
"""

import argparse
import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from psyche.elpis.mood.appraiser import (
    EMOTIONS,
    FITTED,
    SCALES,
    SURFACE_ONLY,
    FloatArray,
    Weights,
    inputs,
    probabilities,
)
from psyche.mnemosyne.search.index_worker.embedder import Embedder

EMBEDDERS = ("intfloat/e5-small-v2", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
CHAT = Path(__file__).with_name("chat_training.tsv")
"""Chat messages to train on, which are model-written and model-labelled."""

_CHAT_WEIGHT = 0.6
_FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
_SPREAD = {"valence": 0.8, "arousal": 1.1, "dominance": 0.8, "self_relevance": 1.15}
"""Each scale's standard deviation, as a multiple of its labels'. The values are chosen so that salience uses
its tiers and valence seldom saturates.
"""
_RIDGE = 3.0
_LOGISTIC = 15.0
_SURFACE_SCALE = 0.6
"""A factor on the surface features, which would otherwise drown an embedding's much smaller values."""


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    scales: FloatArray
    emotions: list[Any]


def emobank(path: Path, split: str) -> Labelled:
    """Reads one split of EmoBank, whose raters used a scale of 1 to 5 and seldom strayed far from 3."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    ratings = np.array([[float(row[scale]) - 3 for scale in "VAD"] for row in rows])
    return Labelled([row["text"] for row in rows], ratings * [0.9, 0.7, 0.7], [])


def chat(path: Path) -> Labelled:
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    return Labelled(
        [row[5] for row in rows], np.array([row[1:5] for row in rows], float), [row[0] for row in rows]
    )


def input_rows(texts: list[str], embedder: Embedder | None) -> FloatArray:
    vectors = embedder.queries(texts) if embedder else [None] * len(texts)
    return np.array([inputs(t, vector) for t, vector in zip(texts, vectors, strict=True)])


def fit(
    emobank_data: Labelled, emobank_rows: FloatArray, chat_data: Labelled, chat_rows: FloatArray
) -> Weights:
    scale = np.ones(chat_rows.shape[1])
    scale[: len(inputs("", None))] = _SURFACE_SCALE
    classes = np.array([EMOTIONS.index(emotion) for emotion in chat_data.emotions])
    classifier = LogisticRegression(C=_LOGISTIC, fit_intercept=False, max_iter=1000)
    emotions = classifier.fit(chat_rows * scale, classes).coef_ * scale

    # The scales are fitted on held-out emotion probabilities, or they would trust the classifier too far.
    held_out = cross_val_predict(classifier, chat_rows * scale, classes, cv=_FOLDS, method="predict_proba")
    chat_rows = np.hstack([chat_rows, held_out])
    emobank_rows = np.hstack([emobank_rows, probabilities(emobank_rows @ emotions.T)])
    # Zeroing EmoBank's constant input gives the chat messages an intercept of their own.
    emobank_rows[:, 0] = 0
    scale = np.append(scale, np.ones(len(EMOTIONS)))

    scales = []
    for number, targets in enumerate(chat_data.scales.T):
        rows, labels, sample_weights = chat_rows, targets, np.full(len(targets), _CHAT_WEIGHT)
        if number < emobank_data.scales.shape[1]:
            rows, labels = np.vstack([rows, emobank_rows]), np.append(labels, emobank_data.scales[:, number])
            sample_weights = np.append(sample_weights, np.ones(len(emobank_rows)))
        slope = Ridge(_RIDGE).fit(rows * scale, labels, sample_weights).coef_ * scale
        # EmoBank's ratings are bunched, so the scale and the neutral point come from the chat messages.
        slope *= _SPREAD[SCALES[number]] * targets.std() / (chat_rows @ slope).std()
        slope[0] += (targets - chat_rows @ slope)[classes == EMOTIONS.index("neutral")].mean()
        scales.append(slope)
    return Weights(emotions, np.array(scales))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("emobank", type=Path, help="emobank.csv, from github.com/JULIELab/EmoBank")
    emobank_data, chat_data = emobank(parser.parse_args().emobank, "train"), chat(CHAT)
    for name in (SURFACE_ONLY, *EMBEDDERS):
        embedder = None if name == SURFACE_ONLY else Embedder(name)
        weights = fit(
            emobank_data,
            input_rows(emobank_data.texts, embedder),
            chat_data,
            input_rows(chat_data.texts, embedder),
        )
        outputs = zip((*EMOTIONS, *SCALES), (*weights.emotions, *weights.scales), strict=True)
        rows = (f'"{output}": {json.dumps(row.round(4).tolist())}' for output, row in outputs)
        Path(str(FITTED), f"{Path(name).name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
