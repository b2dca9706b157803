"""Keeps a child process available, by restarting it after it dies."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from psyche.types.errors import WorkerError
from psyche.workers.process import Process
from psyche.workers.wire import Request

SetupAnswer = TypeVar("SetupAnswer")

_STABLE_SECONDS = 30
_AWAITED_SECONDS = 3
"""How long a background worker keeps its priority while it starts, since a first reply may wait for it."""


def back_off(failures: int) -> float:
    """The seconds to wait before a restart, after this many processes in a row have died early."""
    return 0.0 if failures <= 1 else min(0.25 * 2.0 ** min(failures - 2, 10), 8.0)


class Worker(Generic[SetupAnswer]):
    """Starts a process on first need and again after it dies, and sends each one `setup` first."""

    def __init__(
        self,
        name: str,
        module: str,
        setup: Request[SetupAnswer],
        log: Path,
        on_idle_death: Callable[[WorkerError], None],
        *,
        background: bool = False,
        blank_memory: bool = False,
    ) -> None:
        """A background worker yields the CPU to everything else.

        `blank_memory` is for a library that saves memory which it never set, and which may hold anything.
        """
        self._blank_memory = blank_memory
        self._background = background
        self._name = name
        self._module = module
        self._setup = setup
        self._log = log
        self._on_idle_death = on_idle_death
        self._startup: asyncio.Task[tuple[Process, SetupAnswer]] | None = None
        self._started_at = 0.0
        self._failures = 0

    @property
    def running(self) -> bool:
        return self._process is not None and not self._process.death

    @property
    def _process(self) -> Process | None:
        startup = self._startup
        if startup is None or not startup.done() or startup.cancelled() or startup.exception():
            return None
        return startup.result()[0]

    async def ready(self) -> tuple[Process, SetupAnswer]:
        """Returns the running process and its answer to `setup`, starting it if need be.

        Cancelling this wait does not cancel the start, so an interrupt never wastes a model's load.
        """
        if self._startup is None or (self._startup.done() and not self.running):
            self._startup = asyncio.create_task(self._start())
        startup = self._startup
        await asyncio.wait([startup])
        if startup.cancelled():
            raise WorkerError(f"The {self._name} process was stopped while it started. Try again.")
        return startup.result()

    async def stop(self) -> None:
        if self._startup:
            self._startup.cancel()
            await asyncio.wait([self._startup])
        if process := self._process:
            await process.stop()

    async def _start(self) -> tuple[Process, SetupAnswer]:
        clock = asyncio.get_running_loop().time
        if clock() - self._started_at > _STABLE_SECONDS:
            self._failures = 0
        await asyncio.sleep(back_off(self._failures))
        self._failures += 1
        self._started_at = clock()
        process = await Process.start(self._name, self._module, self._log, blank_memory=self._blank_memory)
        if self._background:
            asyncio.get_running_loop().call_later(_AWAITED_SECONDS, process.lower_priority)
        try:
            ready = await process.call(self._setup)
        except BaseException:
            await process.stop()
            raise
        if self._background:
            process.lower_priority()
        process.on_idle_death = self._on_idle_death
        return process, ready
