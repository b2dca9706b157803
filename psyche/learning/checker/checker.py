"""The checker, seen from the parent."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from psyche import log
from psyche.event_bus import EventBus
from psyche.learning.checker import requests
from psyche.learning.checker.requests import Inference, Rating
from psyche.types.errors import PsycheError
from psyche.types.events import Notice
from psyche.workers.process import Process
from psyche.workers.worker import Worker


class Checker:
    def __init__(self, bus: EventBus, log_file: Path) -> None:
        self._bus = bus
        self._log_file = log_file
        self._worker: Worker[None] | None = None
        self._stopping: set[asyncio.Task[None]] = set()
        self._warned = False
        self.failed = False
        """Whether it would not start in this sleep. The next one tries again."""

    async def start(self) -> None:
        """Sets `failed` if it will not start, and tells the user so once."""
        try:
            await self._process()
        except PsycheError as error:
            if not self._warned:
                advice = "Until then Psyche learns no facts. Your messages wait, and can still be recalled."
                self._bus.publish(Notice(f"{log.explain(error)} {advice}", "warning"))
            self.failed = self._warned = True

    def release(self) -> None:
        """Frees its memory at the end of a sleep, without making a waiting user wait any longer."""
        worker, self._worker, self.failed = self._worker, None, False
        if worker:
            self._stopping.add(stopping := asyncio.create_task(worker.stop()))
            stopping.add_done_callback(self._stopping.discard)

    async def close(self) -> None:
        self.release()
        await asyncio.gather(*self._stopping)

    async def rate(self, sentences: Sequence[str]) -> list[Rating]:
        return await (await self._process()).call(requests.Rate(tuple(sentences)))

    async def infer(self, premise: str, hypothesis: str) -> Inference:
        return await (await self._process()).call(requests.Infer(premise, hypothesis))

    async def nearness(self, text: str, others: Sequence[str]) -> list[float]:
        return await (await self._process()).call(requests.Nearness(text, tuple(others)))

    async def _process(self) -> Process:
        self._worker = self._worker or Worker(
            "checker", requests.MODULE, requests.Load(), self._log_file, lambda _: None, background=True
        )
        return (await self._worker.ready())[0]
