"""Where parts post ambient events and the mind's status, for anyone watching."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from dataclasses import replace
from typing import TypedDict, Unpack

from psyche.types.events import AmbientEvent, Notice, StatusChanged
from psyche.types.status import Activity, IndexState, Status


class _Changes(TypedDict, total=False):
    model: str
    tokens_per_second: float | None
    context_used: int
    context_episode: str
    context_size: int
    gpu_layers: int
    index: IndexState
    unindexed: int


class EventBus:
    def __init__(self) -> None:
        self.status = Status()
        self._watchers: set[asyncio.Queue[AmbientEvent]] = set()
        self._changed = asyncio.Event()
        self._unseen: deque[Notice] = deque(maxlen=20)

    def publish(self, event: AmbientEvent) -> None:
        if isinstance(event, Notice) and not self._watchers:
            self._unseen.append(event)
        for watcher in self._watchers:
            watcher.put_nowait(event)

    def update(self, **changes: Unpack[_Changes]) -> None:
        self._set(replace(self.status, **changes))

    def set_activity(self, activity: Activity, progress: float | None = None) -> None:
        self._set(replace(self.status, activity=activity, progress=progress))

    async def until(self, condition: Callable[[Status], bool]) -> None:
        while not condition(self.status):
            self._changed.clear()
            await self._changed.wait()

    def _set(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            self._changed.set()
            self.publish(StatusChanged(status))

    async def watch(self) -> AsyncGenerator[AmbientEvent]:
        """Starts with the present status and any notices that nobody has seen."""
        queue: asyncio.Queue[AmbientEvent] = asyncio.Queue()
        queue.put_nowait(StatusChanged(self.status))
        while self._unseen:
            queue.put_nowait(self._unseen.popleft())
        self._watchers.add(queue)
        try:
            while True:
                yield await queue.get()
        finally:
            self._watchers.remove(queue)
