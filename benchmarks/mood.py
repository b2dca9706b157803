"""What the mood does to replies. See docs/benchmarks.md."""

import argparse
import math
import os
import statistics
import tempfile
import threading
from pathlib import Path

import numpy as np
from transformers import pipeline

from benchmarks.homes import prompts
from psyche.config import ModelSettings
from psyche.core.context import Context
from psyche.elpis.backend import Prompt, Sampling, SamplingBias
from psyche.elpis.llama import requests
from psyche.elpis.llama.native import AbortFlag
from psyche.elpis.llama.steering import calibration, control_vectors
from psyche.elpis.llama.worker import Service
from psyche.elpis.models.model_store import ModelStore
from psyche.elpis.mood import rules as rules
from psyche.personas import PersonaFiles
from psyche.types.events import TextDelta
from psyche.types.feelings import Mood
from psyche.types.messages import DEFAULT_PERSONA, Message, now
from psyche.workers.job import Job

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CHEERFUL, LOW = Mood(0.7, 0.2), Mood(-0.5, -0.1)
PERSONA = PersonaFiles(Path(os.devnull)).get(DEFAULT_PERSONA)
REPLY_TOKENS = 40
GLOOMY = 50
"""The first this many prompts."""


def ask(service: Service, request: requests.AnyRequest) -> list:
    answers = []
    service.handle(request, Job(answers.append, threading.Lock()))
    return answers


def prompt(text: str, mood: Mood | None) -> Prompt:
    message = Message(
        "", 0, "user", text, now(), "", mood_line=rules.mood_line(mood, caring=False) if mood else ""
    )
    return Prompt(Context(PERSONA, (), (), (), (message,), 0, 0).turns(answering=True))


def reply(service: Service, text: str, mood: Mood | None) -> tuple[str, list[float]]:
    """With the surprisal of each token, to the model with no mood."""
    sampling = Sampling(REPLY_TOKENS, bias=rules.bias(mood) if mood else SamplingBias())
    events = ask(service, requests.Generate(prompt(text, mood), sampling))
    written = "".join(event.text for event in events if isinstance(event, TextDelta))
    loaded = service.loaded
    plain, tokens = loaded.encoder.encode(prompt(text, None)), loaded.model.vocabulary.tokenize(written)
    return written, list(calibration.surprisals(loaded.lanes.chat, plain, tokens, AbortFlag()))


def at_random(vectors: np.ndarray) -> np.ndarray:
    """As long as the real one, layer by layer."""
    noise = np.random.default_rng().standard_normal(vectors.shape)
    return (
        noise * np.linalg.norm(vectors, axis=1, keepdims=True) / np.linalg.norm(noise, axis=1, keepdims=True)
    )


def mean_and_error(values: list[float]) -> str:
    return f"{statistics.mean(values):.2f} ± {statistics.stdev(values) / math.sqrt(len(values)):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--threads", type=int)
    options, service = parser.parse_args(), Service()
    settings = ModelSettings(context_tokens=1024, threads=options.threads or "auto")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        path = ModelStore(settings.download_folder, folder / "log").require(options.model)
        ask(service, requests.Load(path, settings, requests.Steering(folder, on=False)))
        print(*ask(service, requests.Calibrate()), sep="\n")
        vectors = control_vectors.load(control_vectors.file_for(path, folder))
    conditions = {
        "Mood off": (None, lambda: None),
        "Low: note and sampling": (LOW, lambda: None),
        "Cheerful: note and sampling": (CHEERFUL, lambda: None),
        "Cheerful, steered": (CHEERFUL, lambda: vectors),
        "Cheerful, random vectors": (CHEERFUL, lambda: at_random(vectors)),
    }
    classify = pipeline("text-classification", CLASSIFIER, device="cpu")
    print(f"{'P(positive)':<30}{'gloomy':>14}{'everyday':>14}{'perplexity':>12}{'/ off':>8}")
    baseline = None
    for name, (mood, steer) in conditions.items():
        texts, surprisals = [], []
        for text in prompts("mood"):
            service.vectors = steer()
            written, surprises = reply(service, text, mood)
            texts.append(written)
            surprisals += surprises
        glad = [v["score"] if v["label"] == "POSITIVE" else 1 - v["score"] for v in classify(texts)]
        perplexity = math.exp(statistics.mean(surprisals))
        baseline = baseline or perplexity
        halves = f"{mean_and_error(glad[:GLOOMY]):>14}{mean_and_error(glad[GLOOMY:]):>14}"
        print(f"{name:<30}{halves}{perplexity:>12.2f}{perplexity / baseline:>8.2f}", flush=True)


if __name__ == "__main__":
    main()
