"""A worker that outlives its processes."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from psyche.types.errors import WorkerError
from psyche.workers.process import Process
from psyche.workers.wire import Request

Ready = TypeVar("Ready")

_STABLE_SECONDS = 30


def back_off(failures: int) -> float:
    """Seconds to wait before starting again, after this many short lives in a row."""
    return 0.0 if failures <= 1 else min(0.25 * 2.0 ** min(failures - 2, 10), 8.0)


class Worker(Generic[Ready]):
    """Starts a process on first need and again after it dies, and sends each one `setup` first."""

    def __init__(
        self,
        name: str,
        module: str,
        setup: Request[Ready],
        log: Path,
        on_idle_death: Callable[[WorkerError], None],
        *,
        background: bool = False,
    ) -> None:
        """A background worker yields the CPU to everything else."""
        self._background = background
        self._name = name
        self._module = module
        self._setup = setup
        self._log = log
        self._on_idle_death = on_idle_death
        self._life: asyncio.Task[tuple[Process, Ready]] | None = None
        self._born = 0.0
        self._failures = 0

    @property
    def running(self) -> bool:
        return self._process is not None and not self._process.death

    @property
    def _process(self) -> Process | None:
        life = self._life
        if life is None or not life.done() or life.cancelled() or life.exception():
            return None
        return life.result()[0]

    async def ready(self) -> tuple[Process, Ready]:
        """Cancelling the wait does not cancel the start, so an interrupt never costs a load."""
        if self._life is None or (self._life.done() and not self.running):
            self._life = asyncio.create_task(self._start())
        life = self._life
        await asyncio.wait([life])
        if life.cancelled():
            raise WorkerError(f"The {self._name} process was stopped while it started. Try again.")
        return life.result()

    async def stop(self) -> None:
        if self._life:
            self._life.cancel()
            await asyncio.wait([self._life])
        if process := self._process:
            await process.stop()

    async def _start(self) -> tuple[Process, Ready]:
        clock = asyncio.get_running_loop().time
        if clock() - self._born > _STABLE_SECONDS:
            self._failures = 0
        await asyncio.sleep(back_off(self._failures))
        self._failures += 1
        self._born = clock()
        process = await Process.start(self._name, self._module, self._log)
        try:
            if self._background:
                process.be_nice()
            ready = await process.call(self._setup)
        except BaseException:
            await process.stop()
            raise
        process.on_idle_death = self._on_idle_death
        return process, ready
