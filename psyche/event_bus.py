"""Publishes ambient events and the mind's status to whoever is watching."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from dataclasses import replace
from typing import TypedDict, Unpack

from psyche.types.events import AmbientEvent, Erased, Notice, StatusChanged
from psyche.types.status import Activity, IndexState, Status

MAX_UNREAD = 1000
"""How many events a watcher may fall behind by, before it starts to miss the oldest."""


class _Watcher:
    def __init__(self) -> None:
        self.unread: deque[AmbientEvent] = deque()
        self.arrived = asyncio.Event()

    def put(self, event: AmbientEvent) -> None:
        """Queues an event. A full queue drops its oldest, but `Erased` last, or forgotten text would show."""
        if len(self.unread) >= MAX_UNREAD:
            del self.unread[next((n for n, old in enumerate(self.unread) if not isinstance(old, Erased)), 0)]
        self.unread.append(event)
        self.arrived.set()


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
        self._watchers: set[_Watcher] = set()
        self._changed = asyncio.Event()
        self._unseen: deque[Notice] = deque(maxlen=20)

    def publish(self, event: AmbientEvent) -> None:
        if isinstance(event, Notice) and not self._watchers:
            self._unseen.append(event)
        for watcher in self._watchers:
            watcher.put(event)

    def update(self, **changes: Unpack[_Changes]) -> None:
        self._set(replace(self.status, **changes))

    def set_activity(self, activity: Activity, progress: float | None = None) -> None:
        self._set(replace(self.status, activity=activity, progress=progress))

    async def until(self, condition: Callable[[Status], bool]) -> None:
        while not condition(self.status):
            self._changed.clear()
            await self._changed.wait()

    async def until_model_is_idle(self) -> None:
        """For work in the background. The chat model's threads all stall if one of them loses its core."""
        await self.until(lambda status: status.activity not in ("reading", "thinking", "replying"))

    def _set(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            self._changed.set()
            self.publish(StatusChanged(status))

    async def watch(self) -> AsyncGenerator[AmbientEvent]:
        """Yields the present status, any notices that nobody has seen, and then each new event."""
        watcher = _Watcher()
        watcher.put(StatusChanged(self.status))
        while self._unseen:
            watcher.put(self._unseen.popleft())
        self._watchers.add(watcher)
        try:
            while True:
                await watcher.arrived.wait()
                watcher.arrived.clear()
                while watcher.unread:
                    yield watcher.unread.popleft()
        finally:
            self._watchers.remove(watcher)
