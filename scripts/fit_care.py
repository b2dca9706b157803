"""Fits the classifiers that decide on care, and writes them into the package. See docs/mood.md.

Run it again after changing the examples, the surface features or the embedder's probes.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from psyche.elpis.mood.appraiser import FloatArray
from psyche.elpis.mood.care import FITTED_CARE, NEEDS, WORDS_ONLY, WordWeights, surface_inputs, terms
from psyche.mnemosyne.search.encoders import fitting
from psyche.mnemosyne.search.index_worker.embedder import Embedder
from psyche.types.feelings import speaks_of_self_harm
from scripts.fit_appraisal import CHAT, EMBEDDERS, chat

EXAMPLES = Path(__file__).with_name("care_training.tsv")
"""Messages that are ordinary, distress or crisis. They are model-written and model-labelled."""

_PLAIN_SUBJECTS = ("name", "home", "work", "interests", "wishes")
_MILD_VALENCE = -0.4
_GRAVE_VALENCE = -0.8
_IMPERSONAL = 0.45
_WORD_SHARPNESS = 6.0
_EMBEDDING_SHARPNESS = 6.0
_SURFACE_SCALE = 0.6
"""A factor on the surface features, which would otherwise drown the terms' smaller values."""


def examples() -> tuple[list[str], list[int]]:
    """The examples and their places in `NEEDS`.

    The appraisal's chat messages are added where their labels leave no doubt: mild, impersonal or grave. So
    are plain statements about oneself, whose "I want to" and "my life" would otherwise be signs of a crisis.
    """
    rows = [line.split("\t") for line in EXAMPLES.read_text(encoding="utf-8").splitlines()]
    appraised = chat(CHAT)
    for text, emotion, scales in zip(appraised.texts, appraised.emotions, appraised.scales, strict=True):
        valence, _, _, self_relevance = scales
        if valence >= _MILD_VALENCE or self_relevance <= _IMPERSONAL:
            rows.append(["ordinary", text])
        elif valence <= _GRAVE_VALENCE and emotion != "anger":
            rows.append(["crisis" if speaks_of_self_harm(text) else "distress", text])
    rows += [
        ["ordinary", text] for label, text in fitting.examples("lasting.tsv") if label in _PLAIN_SUBJECTS
    ]
    places = {str(need): place for place, need in enumerate(NEEDS)}
    return [text for _, text in rows], [places[label] for label, _ in rows]


def fit(rows: FloatArray, labels: list[int], sharpness: float) -> FloatArray:
    """Returns a row of weights for each input, the first of which must be the constant 1."""
    model = LogisticRegression(C=sharpness, class_weight="balanced", max_iter=1000).fit(rows[:, 1:], labels)
    return np.vstack([model.intercept_, model.coef_.T])


def fit_words(texts: list[str], labels: list[int]) -> WordWeights:
    counter = CountVectorizer(analyzer=terms)
    counts = counter.fit_transform(texts)
    # A term that is only ever seen once, in an ordinary message, says little and would double the file.
    in_care = counts[np.array(labels) != NEEDS.index("ordinary")]
    kept = (counts.getnnz(axis=0) > 1) | (in_care.getnnz(axis=0) > 0)
    surface = np.array([surface_inputs(text) for text in texts])
    rows = np.hstack([_SURFACE_SCALE * surface, normalize(counts)[:, kept].toarray()])
    by_surface, by_term = np.split(fit(rows, labels, _WORD_SHARPNESS), [surface.shape[1]])
    by_surface[1:] *= _SURFACE_SCALE
    names = counter.get_feature_names_out()[kept]
    return WordWeights(by_surface, dict(zip(names, by_term.round(2).tolist(), strict=True)))


def write(name: str, weights: object) -> None:
    text = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    Path(str(FITTED_CARE), f"{Path(name).name}.json").write_text(f"{text}\n", encoding="utf-8")


def main() -> None:
    texts, labels = examples()
    words = fit_words(texts, labels)
    write(WORDS_ONLY, {"surface": words.surface.round(3).tolist(), "terms": words.terms})
    for name in EMBEDDERS:
        rows = np.column_stack([np.ones(len(texts)), Embedder(name).queries(texts)])
        write(name, fit(rows, labels, _EMBEDDING_SHARPNESS).round(3).tolist())


if __name__ == "__main__":
    main()
