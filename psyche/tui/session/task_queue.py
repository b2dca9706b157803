"""Work that the screen starts and does not wait for."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine


class TaskQueue:
    def __init__(self, on_failure: Callable[[BaseException], None]) -> None:
        self._on_failure = on_failure
        self._tasks: set[asyncio.Task[None]] = set()
        self._lock = asyncio.Lock()

    def spawn(self, work: Coroutine[None, None, None]) -> None:
        """Starts the work at once, alongside whatever else is running."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)

    def enqueue(self, work: Callable[[], Awaitable[None]]) -> None:
        """Runs the work after all that was enqueued before it, without holding up the keyboard."""

        async def in_order() -> None:
            async with self._lock:
                await work()

        self.spawn(in_order())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._on_failure(error)
