"""An index that a worker holds, and that a background task keeps in step with the store."""

import asyncio
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Generic, NoReturn, TypeVar

from psyche import log
from psyche.event_bus import EventBus
from psyche.types.errors import PsycheError, WorkerError
from psyche.types.events import Notice
from psyche.workers.process import Process
from psyche.workers.wire import Request
from psyche.workers.worker import Worker

Answer = TypeVar("Answer")
SetupAnswer = TypeVar("SetupAnswer")

_SEARCH_SECONDS = 3
_OPENING_SECONDS = 15
_ATTEMPTS = 3
_RETRY_SECONDS = 600


class BackgroundIndex(ABC, Generic[SetupAnswer]):
    """It can always be rebuilt from the store. A search never waits for it to start."""

    _worker: Worker[SetupAnswer]
    _while_broken: str
    """Tells the user what they lack until the index works again."""

    def __init__(self, bus: EventBus) -> None:
        self._bus = bus
        self._task: asyncio.Task[None] | None = None
        self._process: Process | None = None
        self._fault: WorkerError | None = None
        self._stale = asyncio.Event()
        self._settled = asyncio.Event()
        self._tried_to_open = asyncio.Event()
        self._expected_open_by = 0.0
        self._emptying = asyncio.Lock()

    def start(self) -> None:
        if self._task is None:
            self._task = asyncio.create_task(self._run())
            self._expected_open_by = asyncio.get_running_loop().time() + _OPENING_SECONDS

    async def wait_if_opening(self) -> None:
        """Waits out an ordinary start, but not a download or a rebuild."""
        if self._task and not self._tried_to_open.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._expected_open_by):
                    await self._tried_to_open.wait()

    def refresh(self) -> None:
        """Tells the index that the store has new passages."""
        if self._process:
            self._settled.clear()
            self._stale.set()

    async def wait_until_current(self) -> None:
        """Waits until the index holds everything, or is known to be broken."""
        self.start()
        await self._settled.wait()

    async def discard(self) -> None:
        """Throws away all that the index holds. If it could be searched, it can again when this returns."""
        running = self._task is not None
        await self._stop_following()
        process, self._task, self._process = self._process, None, None
        async with self._emptying:
            try:
                await (self._empty(process) if process else self._worker.stop())
            except WorkerError:
                process = None
                await self._worker.stop()
            self._delete_files()
        self._settled.clear()
        self._tried_to_open.clear()
        if running:
            self.start()
        if process:
            await self._tried_to_open.wait()

    async def close(self) -> None:
        await self._stop_following()
        await self._worker.stop()

    @abstractmethod
    async def _empty(self, process: Process) -> None:
        """Has the worker let go of all but its embedder."""

    @abstractmethod
    async def _open(self, *, after_failure: bool) -> Process:
        """Starts the worker, and readies it to be searched."""

    @abstractmethod
    async def _catch_up_a_little(self, process: Process) -> bool:
        """Takes in the next batch. Returns False if there was none."""

    def _delete_files(self) -> None:
        """For an index that keeps files of its own."""

    def _report_broken(self) -> None:
        """For an index whose state is part of the mind's status."""

    async def _stop_following(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _search(
        self, request: Request[Answer], seconds: float | None = _SEARCH_SECONDS
    ) -> Answer | None:
        """Returns None if the worker cannot answer now."""
        if self._process is None:
            return None
        try:
            async with asyncio.timeout(seconds):
                return await self._process.call(request)
        except TimeoutError:
            return None
        except WorkerError as error:
            self._fail(error)
            return None

    def _fail(self, error: WorkerError) -> None:
        self._fault = error
        self.refresh()

    async def _run(self) -> None:
        clock = asyncio.get_running_loop().time
        failures, user_warned = 0, False
        while True:
            began = clock()
            try:
                await self._follow_store(after_failure=failures > 0)
            except Exception as error:
                reason = log.explain(error)
                # A new process may cure a crash or damaged files, but not an embedder that is missing.
                transient = isinstance(error, WorkerError) or not isinstance(error, PsycheError)
            self._process = None
            await self._worker.stop()
            failures = 1 if clock() - began > _RETRY_SECONDS else failures + 1
            if transient and failures < _ATTEMPTS:
                continue
            self._report_broken()
            if not user_warned:
                self._bus.publish(Notice(f"{self._while_broken} {reason}", "warning"))
            user_warned = True
            self._settled.set()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _follow_store(self, *, after_failure: bool) -> NoReturn:
        async with self._emptying:  # A start during `discard` must not open what is being deleted.
            self._settled.clear()
            self._fault = None
        try:
            process = self._process = await self._open(after_failure=after_failure)
        finally:
            self._tried_to_open.set()
        while True:
            self._stale.clear()
            if self._fault:
                raise self._fault
            if not await self._catch_up_a_little(process):
                self._settled.set()
                await self._stale.wait()
