"""The checker's worker: a classifier over sentence embeddings, and a model of natural language inference."""

import functools
from typing import assert_never, cast

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import CrossEncoder

from psyche.learning.checker import requests
from psyche.mnemosyne.search.classifier import Classifier
from psyche.mnemosyne.search.encoders.fitting import Arrays, examples, fingerprint, fitted_once
from psyche.mnemosyne.search.encoders.loading import explaining_failure, open_encoder
from psyche.mnemosyne.search.encoders.torch_encoder import load_cached_first
from psyche.types.knowledge import Subject
from psyche.workers.job import Job

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
INFERENCE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"

_ADVICE = "Check your connection, since it has to be downloaded once."
_SHARPNESS, _LANGUAGE_SHARPNESS = 10.0, 100.0
_REMEMBERED_VECTORS = 2000


class Service:
    def handle(self, request: requests.AnyRequest, job: Job) -> None:
        match request:
            case requests.Load():
                self._load()
                job.send(None)
            case requests.Rate(sentences):
                job.send([self._rate(sentence) for sentence in sentences])
            case requests.Infer(premise, hypothesis):
                job.send(self._infer(premise, hypothesis))
            case requests.Nearness(text, others):
                job.send([float(self._vector(text) @ self._vector(other)) for other in others])
            case _:
                assert_never(request)

    def _load(self) -> None:
        torch.set_num_threads(1)
        self._encoder = open_encoder(EMBEDDER, _ADVICE)
        self._vector = functools.lru_cache(_REMEMBERED_VECTORS)(self._encode)
        with explaining_failure(f"The model {INFERENCE_MODEL}", _ADVICE):
            self._inference = load_cached_first(CrossEncoder, INFERENCE_MODEL)
        method = fingerprint((_SHARPNESS, _LANGUAGE_SHARPNESS))
        fitted = fitted_once(EMBEDDER, f"lasting-{method}", self._fit)
        self._subjects = Classifier(tuple(map(str, fitted["labels"])), fitted["subjects"])
        self._lasting = Classifier(("lasting", "passing"), fitted["lasting"])
        self._languages = Classifier(("english", "other"), fitted["languages"])

    def _encode(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self._encoder.encode([text])[0]
        return vector

    def _rate(self, sentence: str) -> requests.Rating:
        lasting, subjects, languages = (
            classifier.probabilities(self._vector(sentence)[None])[0]
            for classifier in (self._lasting, self._subjects, self._languages)
        )
        subject = cast(Subject, max(subjects, key=subjects.__getitem__))
        return requests.Rating(lasting["lasting"], subject, is_english=languages["english"] >= 0.5)

    def _infer(self, premise: str, hypothesis: str) -> requests.Inference:
        (scores,) = self._inference.predict(
            [(premise, hypothesis)], apply_softmax=True, show_progress_bar=False
        )
        places = self._inference.config.label2id
        return requests.Inference(float(scores[places["entailment"]]), float(scores[places["contradiction"]]))

    def _fit(self) -> Arrays:
        labels, sentences = zip(*examples("lasting.tsv"), strict=True)
        english = self._encoder.encode(sentences)
        foreign = self._encoder.encode([text for (text,) in examples("other_languages.txt")])
        lasts = np.array(labels) != "passing"
        subjects = Classifier.fit(english[lasts], np.array(labels)[lasts].tolist(), sharpness=_SHARPNESS)
        lasting = Classifier.fit(
            english, np.where(lasts, "lasting", "passing").tolist(), sharpness=_SHARPNESS
        )
        languages = Classifier.fit(
            np.vstack([english, foreign]),
            ["english"] * len(english) + ["other"] * len(foreign),
            sharpness=_LANGUAGE_SHARPNESS,
        )
        return {
            "labels": np.array(subjects.labels),
            "subjects": subjects.weights,
            "lasting": lasting.weights,
            "languages": languages.weights,
        }
