"""The model worker."""

import time
from contextlib import closing
from dataclasses import replace
from typing import assert_never

from psyche.elpis.backend import Prompt, Sampling
from psyche.elpis.llama import native, requests
from psyche.elpis.llama.cache import PromptCache
from psyche.elpis.llama.encoder import Encoded
from psyche.elpis.llama.loading import Loaded, load
from psyche.elpis.llama.recipe import recommended
from psyche.elpis.llama.writer import Writer
from psyche.errors import ModelError
from psyche.events import PromptProgress, ReplyEnded, Usage
from psyche.workers.job import Job


class Service:
    loaded: Loaded

    def handle(self, request: requests.AnyRequest, job: Job) -> None:
        brake = native.Brake()
        job.when_cancelled(brake.pull)
        match request:
            case requests.Describe():
                job.answer(native.describe_build())
            case requests.Load(path, settings):
                self.loaded = load(path, settings)
                job.answer(self.loaded.info)
            case requests.Count(texts):
                job.answer([self.loaded.encoder.count(text) for text in texts])
            case requests.Measure(prompt):
                job.answer(len(self.loaded.encoder.encode(prompt).tokens))
            case requests.Render(prompt):
                job.answer(self.loaded.encoder.text(prompt))
            case requests.Warm(prompt):
                encoded, cache = self._prepare(prompt, reply_tokens=0)
                _read(cache, encoded, cache.keep(encoded.tokens), job, brake)
            case requests.Generate(prompt, sampling):
                self._generate(prompt, sampling, job, brake)
            case _:
                assert_never(request)

    def _prepare(self, prompt: Prompt, reply_tokens: int) -> tuple[Encoded, PromptCache]:
        lanes = self.loaded.lanes
        encoded = self.loaded.encoder.encode(prompt, landmarks=lanes.chat.context.needs_checkpoints)
        if len(encoded.tokens) >= lanes.window:
            raise ModelError(
                f"A prompt of {len(encoded.tokens):,} tokens does not fit the window of {lanes.window:,}. "
                "Raise `model.context_tokens`."
            )
        return encoded, lanes.choose(prompt.lane, encoded.tokens, reply_tokens)

    def _generate(self, prompt: Prompt, sampling: Sampling, job: Job, brake: native.Brake) -> None:
        encoded, cache = self._prepare(prompt, sampling.max_tokens)
        cached = cache.keep(encoded.tokens[:-1])  # The last token is always read, for its logits.
        _read(cache, encoded, cached, job, brake)
        started = time.monotonic()
        limit = min(sampling.max_tokens, cache.context.size - len(encoded.tokens))
        with closing(self._sampler(sampling, thinking=prompt.thinking)) as sampler:
            writer = Writer(self.loaded.encoder, cache, sampler, prompt)
            for event in writer.write(limit, brake):
                job.answer(event)
        usage = Usage(len(encoded.tokens), cached, writer.written)
        job.answer(ReplyEnded(writer.finish_reason, usage, time.monotonic() - started))

    def _sampler(self, sampling: Sampling, *, thinking: bool) -> native.Sampler:
        vocabulary = self.loaded.model.vocabulary
        recipe = recommended(self.loaded.model.metadata, thinking=thinking)
        if sampling.temperature is not None:
            recipe = replace(recipe, temperature=sampling.temperature)
        # A thought is opened by the prompt or not at all.
        banned = vocabulary.special.keys() & vocabulary.tokenize(self.loaded.encoder.tags.open)
        sampler = native.Sampler(vocabulary, recipe, banned)
        sampler.constrain(sampling.grammar)
        return sampler


def _read(cache: PromptCache, prompt: Encoded, cached: int, job: Job, brake: native.Brake) -> None:
    total = len(prompt.tokens) - cached
    job.answer(PromptProgress(0, total))
    for length in cache.read(prompt, brake):
        job.answer(PromptProgress(length - cached, total))
