"""Seeing an erasure through, in every place where the text may be."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from psyche import log
from psyche.event_bus import EventBus
from psyche.mind.model_access import ModelAccess
from psyche.mind.safekeeper import Safekeeper
from psyche.mnemosyne.forgetting import eraser
from psyche.mnemosyne.store.store import Store
from psyche.types.errors import StoreError
from psyche.types.events import Erased, Notice

Change = Callable[[], Awaitable[None] | None]


@dataclass(frozen=True)
class Erasing:
    store: Store
    safekeeper: Safekeeper | None
    """None if the store is not on a disk."""
    model_access: ModelAccess
    bus: EventBus
    clear_caches: Sequence[Callable[[], Awaitable[None]]]
    """Each clears one index or cache of whatever the store no longer has."""

    async def run(self, change: Change) -> None:
        """An erasure that has begun runs to its end, even if the client that asked for it goes away."""
        erasure = asyncio.create_task(self._erase(change))
        try:
            await asyncio.shield(erasure)
        finally:
            await asyncio.wait([erasure])

    async def finish_interrupted(self) -> None:
        """Does what a kill, a full disk or an unplugged one left undone."""
        unfinished = self.store.unfinished_erasures
        try:
            if unfinished.in_home():
                await self.run(lambda: None)
            elif self.safekeeper and unfinished.in_folders():
                async with self.safekeeper.lock:
                    await self.safekeeper.finish_erasure()
        except StoreError as error:
            self.bus.publish(Notice(log.explain(error), "warning"))

    async def _erase(self, change: Change) -> None:
        """No reply or dream runs until the store is clean. They may while the backups are cleaned."""
        async with self.safekeeper.lock if self.safekeeper else nullcontext():
            try:
                async with self.model_access.foreground():
                    await self._in_the_home(change)
                if self.safekeeper:
                    await self.safekeeper.finish_erasure()
            except StoreError as error:
                if self.store.unfinished_erasures.all():
                    error.add_note(
                        "What you erased is out of Psyche's mind. The next start clears its files."
                    )
                raise

    async def _in_the_home(self, change: Change) -> None:
        try:
            if changing := change():
                await changing
            await eraser.scrub(self.store)
        finally:
            await asyncio.gather(*(clear() for clear in self.clear_caches))
            self.bus.publish(Erased())
