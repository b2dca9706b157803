import threading
from dataclasses import replace

import pytest

from psyche.config import ModelSettings
from psyche.elpis.backend import Prompt, Sampling
from psyche.elpis.llama import native, requests
from psyche.elpis.llama.worker import Service
from psyche.types.completions import Turn
from psyche.workers.job import Job
from tests.support import random_model


class InProcessWorker:
    """The model worker's service in this process, with a count of what llama.cpp really evaluates."""

    def __init__(self, path, cache_folder=None, **settings):
        self.service = Service()
        (self.info,) = self.ask(
            requests.Load(path, ModelSettings(threads=1, **settings), cache_folder=cache_folder)
        )
        self.loaded = self.service.loaded

    def ask(self, request, on_answer=lambda answer, job: None):
        answers = []

        def hear(answer):
            answers.append(answer)
            on_answer(answer, job)

        job = Job(hear, threading.Lock())
        self.service.handle(request, job)
        return answers

    def generate(
        self, *contents, lane="chat", thinking=False, tokens=12, grammar=None, conversation="", **options
    ):
        request = requests.Generate(
            replace(prompt(*contents, lane=lane, thinking=thinking), conversation=conversation),
            Sampling(tokens, 0, grammar),
        )
        return self.ask(request, **options)

    def warm(self, *contents, lane="chat", **options):
        return self.ask(requests.Warm(prompt(*contents, lane=lane)), **options)

    def tokens(self, *contents, thinking=False):
        return self.loaded.encoder.encode(prompt(*contents, thinking=thinking)).tokens

    def text(self, tokens):
        return b"".join(self.loaded.model.vocabulary.piece(t, show_control=True) for t in tokens).decode()


def prompt(system, *contents, lane="chat", thinking=False):
    turns = [Turn("assistant" if n % 2 else "user", content) for n, content in enumerate(contents)]
    return Prompt((Turn("system", system), *turns), thinking, lane)


@pytest.fixture
def load_model(tmp_path):
    def load(architecture="qwen35", template=random_model.REWRITING, **settings):
        path = tmp_path / f"{architecture}.gguf"
        return InProcessWorker(
            path if path.exists() else random_model.write(path, architecture, template), **settings
        )

    return load


@pytest.fixture
def tiny_model(tiny):
    return InProcessWorker(tiny)


@pytest.fixture
def logits(monkeypatch):
    """The logits behind every token that is sampled."""
    seen, sample = [], native.Sampler.sample

    def spy(self, values):
        seen.append(values.copy())
        return sample(self, values)

    monkeypatch.setattr(native.Sampler, "sample", spy)
    return seen


@pytest.fixture
def draft_of():
    return lambda *contents: replace(prompt(*contents), is_draft=True)
