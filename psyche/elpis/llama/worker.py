"""The model worker."""

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import assert_never

import numpy as np

from psyche.elpis.backend import ModelInfo, Prompt, Sampling, SamplingBias
from psyche.elpis.llama import native, requests, saved_cache
from psyche.elpis.llama.cache import PromptCache
from psyche.elpis.llama.encoding.encoder import EncodedPrompt
from psyche.elpis.llama.loading import LoadedModel, load, weights_key
from psyche.elpis.llama.sampling_defaults import recommended
from psyche.elpis.llama.steering import calibration, control_vectors
from psyche.elpis.llama.writer import ReplyWriter
from psyche.elpis.parsing.grammar.builder import reply_grammar
from psyche.types.errors import ModelError
from psyche.types.events import PromptProgress, ReplyEnded, Usage
from psyche.workers.job import Job

_UNINTERRUPTED_DRAFT_TOKENS = 16
"""A draft with this few tokens left is read to its end, even if cancelled. The cause is usually Enter, and an
abort would cost a hybrid model the whole draft.
"""


class Service:
    loaded: LoadedModel
    vectors: control_vectors.Vectors | None = None
    _calibration_file: Path
    _cache_file: Path

    def handle(self, request: requests.AnyRequest, job: Job) -> None:
        abort = native.AbortFlag()
        job.when_cancelled(abort.set)
        match request:
            case requests.Describe():
                job.send(native.describe_build())
            case requests.Load():
                job.send(self._load(request))
            case requests.Calibrate():
                self._calibrate(job, abort)
            case requests.Count(texts):
                job.send([self.loaded.encoder.count(text) for text in texts])
            case requests.Measure(prompt):
                job.send(len(self.loaded.encoder.encode(prompt).tokens))
            case requests.Render(prompt):
                job.send(self.loaded.encoder.text(prompt))
            case requests.Warm(prompt):
                self._warm(prompt, job, abort)
            case requests.Save(prompt):
                tokens = self.loaded.encoder.encode(prompt).tokens
                cache = self.loaded.lanes.choose("chat", tokens, 0, prompt.conversation)
                job.send(
                    bool(cache.trim_for(tokens)) and saved_cache.write(self._cache_file, cache.snapshot())
                )
            case requests.KeepOnly(kept):
                tokens = self.loaded.encoder.encode(kept).tokens if kept else []
                self.loaded.lanes.keep_only(tokens, kept.conversation if kept else "")
                job.send(None)
            case requests.Generate(prompt, sampling):
                self._generate(prompt, sampling, job, abort)
            case _:
                assert_never(request)

    def _load(self, request: requests.Load) -> ModelInfo:
        self.loaded = load(request.path, request.settings)
        info = self.loaded.info
        if request.cache_folder:
            modified, version = request.path.stat().st_mtime_ns, native.describe_build().version
            name = f"{weights_key(request.path)}-{modified}-{info.window}-{info.gpu_layers}-{version}.npz"
            self._cache_file = request.cache_folder / name
            if snapshot := saved_cache.read(self._cache_file):
                self.loaded.lanes.chat.restore(snapshot)
        if request.steering:
            self._calibration_file = control_vectors.file_for(request.path, request.steering.folder)
            self.vectors = control_vectors.load(self._calibration_file) if request.steering.on else None
            if request.steering.on and self.vectors is None:
                advice = "`mood.steering` does nothing for this model until you run `psyche mood calibrate`."
                return replace(info, warnings=(*info.warnings, advice))
        return info

    def _calibrate(self, job: Job, abort: native.AbortFlag) -> None:
        vectors, strength = calibration.derive(self.loaded, abort), 0.0
        for trial in calibration.trials(self.loaded, vectors, abort):
            job.send(trial)
            if trial.coherent:
                strength = trial.strength
        if not strength:
            raise ModelError(
                "Even the weakest steering makes this model incoherent. Leave `mood.steering` off."
            )
        control_vectors.save(self._calibration_file, vectors * np.float32(strength))

    def _prepare(self, prompt: Prompt, reply_tokens: int) -> tuple[EncodedPrompt, PromptCache]:
        lanes = self.loaded.lanes
        encoded = self.loaded.encoder.encode(prompt, branch_points=lanes.chat.context.needs_checkpoints)
        if len(encoded.tokens) >= lanes.window:
            raise ModelError(
                f"A prompt of {len(encoded.tokens):,} tokens does not fit the window of {lanes.window:,}. "
                "Raise `model.context_tokens`."
            )
        return encoded, lanes.choose(prompt.lane, encoded.tokens, reply_tokens, prompt.conversation)

    def _warm(self, prompt: Prompt, job: Job, abort: native.AbortFlag) -> None:
        encoded, cache = self._prepare(prompt, reply_tokens=0)
        cached = cache.trim_for(encoded.tokens)
        if prompt.is_draft and len(encoded.tokens) - cached <= _UNINTERRUPTED_DRAFT_TOKENS:
            abort = native.AbortFlag()
        _read_with_progress(cache, encoded, cached, job, abort)

    def _generate(self, prompt: Prompt, sampling: Sampling, job: Job, abort: native.AbortFlag) -> None:
        encoded, cache = self._prepare(prompt, sampling.max_tokens)
        with closing(self._sampler(prompt, sampling)) as sampler:
            cached = cache.trim_for(encoded.tokens[:-1])  # The last token is always read, for its logits.
            _read_with_progress(cache, encoded, cached, job, abort)
            started = time.monotonic()
            limit = min(sampling.max_tokens, cache.context.size - len(encoded.tokens))
            writer = ReplyWriter(self.loaded.encoder, cache, sampler, prompt, sampling.controls)
            with control_vectors.steered(cache, self.vectors, sampling.bias.steering):
                for event in writer.write(limit, abort):
                    job.send(event)
        usage = Usage(len(encoded.tokens), cached, writer.written)
        job.send(ReplyEnded(writer.finish_reason, usage, time.monotonic() - started))

    def _sampler(self, prompt: Prompt, sampling: Sampling) -> native.Sampler:
        vocabulary, encoder = self.loaded.model.vocabulary, self.loaded.encoder
        settings = recommended(self.loaded.model.metadata, thinking=prompt.thinking)
        bias, controls, grammar = sampling.bias, sampling.controls, sampling.grammar
        if controls.schema is not None:
            settings = settings.for_copying()
            grammar = reply_grammar(controls.schema, encoder.dialect.open if prompt.tools else None)
        if controls.sampling:
            settings, bias = replace(settings, **controls.sampling), SamplingBias()
        if sampling.temperature is not None:
            settings, bias = replace(settings, temperature=sampling.temperature), replace(bias, temperature=1)
        # Only the prompt may open a thought. A model that leaves strays is the exception: denied the tag's
        # first token, it would write the rest of the tag as text.
        opening = vocabulary.special.keys() & vocabulary.tokenize(encoder.tags.open)
        banned = () if encoder.tags.strays and not grammar else opening
        unwanted = [] if grammar else vocabulary.tokenize(sampling.unwanted_opening)[:1]
        sampler = native.Sampler(vocabulary, settings.biased(bias), settings.for_copying(), banned, unwanted)
        sampler.constrain(grammar)
        return sampler


def _read_with_progress(
    cache: PromptCache, prompt: EncodedPrompt, cached: int, job: Job, abort: native.AbortFlag
) -> None:
    total = len(prompt.tokens) - cached
    job.send(PromptProgress(0, total))
    for length in cache.read(prompt, abort):
        job.send(PromptProgress(length - cached, total))
