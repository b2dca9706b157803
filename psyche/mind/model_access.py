"""Taking the model for a request, ahead of background work."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from psyche.elpis.scheduler import Scheduler
from psyche.event_bus import EventBus


@dataclass(frozen=True)
class ModelAccess:
    scheduler: Scheduler
    bus: EventBus
    refresh_index: Callable[[], None]

    @asynccontextmanager
    async def foreground(self) -> AsyncIterator[None]:
        """Stops background work, and waits behind earlier requests. Never wait for a client inside it."""
        async with self.scheduler.foreground():
            try:
                yield
            finally:
                self.refresh_index()
                if self.bus.status.context_size:
                    self.bus.set_activity("ready")
