"""The backend that runs a GGUF file on this machine, in a worker."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TypeVar

from psyche import log
from psyche.config import ModelSettings
from psyche.elpis.backend import ModelEvent, ModelInfo, Prompt, Sampling
from psyche.elpis.llama import requests
from psyche.elpis.models.found_files import label
from psyche.elpis.models.model_store import ModelStore
from psyche.event_bus import EventBus
from psyche.types.errors import ModelError, PsycheError, WorkerError
from psyche.types.events import Notice, PromptProgress, SteeringTrial
from psyche.workers.process import Process
from psyche.workers.wire import Request
from psyche.workers.worker import Worker

Answer = TypeVar("Answer")


class LocalBackend:
    def __init__(
        self,
        settings: ModelSettings,
        model_store: ModelStore,
        bus: EventBus,
        log_file: Path,
        steering: requests.Steering | None = None,
        saved: Path | None = None,
    ) -> None:
        self._settings = settings
        self._model_store = model_store
        self._bus = bus
        self._log_file = log_file
        self._steering = steering
        self._cache_folder = saved
        self._name = ""
        self._worker: Worker[ModelInfo] | None = None
        self._loading: asyncio.Task[tuple[Process, ModelInfo]] | None = None
        self._warned = False
        self._set_name(settings.name)

    async def select(self, name: str) -> str:
        await self.close()
        return self._set_name(name)

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if self._loading:
            self._loading.cancel()
            self._loading = None
        if worker:
            await worker.stop()

    async def load(self) -> ModelInfo:
        return (await self._ready())[1]

    async def count(self, texts: Sequence[str]) -> list[int]:
        process, _ = await self._ready()
        return await process.call(requests.Count(tuple(texts)))

    async def measure(self, prompt: Prompt) -> int:
        process, _ = await self._ready()
        return await process.call(requests.Measure(prompt))

    async def render(self, prompt: Prompt) -> str:
        process, _ = await self._ready()
        return await process.call(requests.Render(prompt))

    def generate(self, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[ModelEvent]:
        return self._stream(requests.Generate(prompt, sampling))

    def warm(self, prompt: Prompt) -> AsyncGenerator[PromptProgress]:
        return self._stream(requests.Warm(prompt))

    async def save(self, prompt: Prompt) -> None:
        if self._cache_folder and self._worker and self._worker.running:
            process, _ = await self._ready()
            await process.call(requests.Save(prompt))

    async def keep_only(self, prompt: Prompt | None) -> None:
        """A worker that is still loading, or that fails, is stopped, since it may hold a saved cache."""
        if self._worker and self._worker.running:
            with suppress(PsycheError):
                process, _ = await self._ready()
                await process.call(requests.KeepOnly(prompt))
                return
        await self.close()

    def calibrate(self) -> AsyncGenerator[SteeringTrial]:
        return self._stream(requests.Calibrate())

    async def _stream(self, request: Request[Answer]) -> AsyncGenerator[Answer]:
        process, _ = await self._ready()
        async with aclosing(process.stream(request)) as answers:
            async for answer in answers:
                yield answer

    def _set_name(self, name: str) -> str:
        before, self._name = self._name, name
        self._warned = False
        self._bus.update(model=label(name), context_used=0, context_size=0, tokens_per_second=None)
        self._bus.set_activity("loading" if name else "no model")
        return before

    async def _ready(self) -> tuple[Process, ModelInfo]:
        """Waits for the model to load. The load continues, and reports its end, even if this wait is
        cancelled.
        """
        if self._loading is None or (self._loading.done() and not (self._worker and self._worker.running)):
            self._loading = asyncio.create_task(self._load())
            self._loading.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._loading)

    async def _load(self) -> tuple[Process, ModelInfo]:
        self._bus.set_activity("loading")
        try:
            process, info = await self._start()
        except PsycheError:
            self._bus.update(context_size=0)
            self._bus.set_activity("no model")
            raise
        if not self._warned:
            for warning in info.warnings:
                self._bus.publish(Notice(warning, "warning"))
        self._warned = True
        self._bus.update(context_size=info.window, gpu_layers=info.gpu_layers)
        self._bus.set_activity("ready")
        return process, info

    async def _start(self) -> tuple[Process, ModelInfo]:
        if self._worker is None:
            setup = requests.Load(
                self._model_store.require(self._name), self._settings, self._steering, self._cache_folder
            )
            self._worker = Worker("model", requests.MODULE, setup, self._log_file, self._report_death)
        try:
            return await self._worker.ready()
        except WorkerError as error:
            raise ModelError(
                f"{label(self._name)} could not be loaded. {error} If this repeats, the file may be damaged "
                "or too large for this machine: choose another with /model or --model."
            ) from error

    def _report_death(self, error: WorkerError) -> None:
        self._bus.publish(Notice(log.explain(error), "warning"))
