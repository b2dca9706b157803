"""Shares the model between requests and background work. The user's requests come first."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager


class Scheduler:
    def __init__(self) -> None:
        self._foreground_lock = asyncio.Lock()
        self._foreground_count = 0
        self._free = asyncio.Event()
        self._free.set()
        self._background: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def foreground(self) -> AsyncIterator[None]:
        """Stops background work, then waits behind earlier foreground work."""
        self._foreground_count += 1
        self._free.clear()
        try:
            self.preempt()
            async with self._foreground_lock:
                if self._background:
                    await asyncio.wait([self._background])
                yield
        finally:
            self._foreground_count -= 1
            if not self._foreground_count:
                self._free.set()

    async def until_free(self) -> None:
        while self._foreground_count:
            await self._free.wait()

    async def background(self, work: Callable[[], Coroutine[None, None, None]]) -> bool:
        """Runs `work` unless foreground work wants the model. Returns whether it ran to its end."""
        if self._foreground_count:
            return False
        task = self._background = asyncio.create_task(work())
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            await asyncio.wait([task])
            self._background = None
        if task.cancelled():
            return False
        task.result()
        return True

    def preempt(self) -> None:
        if self._background and not self._background.cancelling():
            self._background.cancel()
