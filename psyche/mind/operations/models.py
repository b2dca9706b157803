"""The mind's operations on its model. `psyche.clients.client.ModelClient` describes each."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass

from psyche.elpis.backend import Backend, ModelSource
from psyche.mind.model_access import ModelAccess
from psyche.types.events import DownloadProgress
from psyche.types.status import ModelChoice


@dataclass(frozen=True)
class ModelOperations:
    backend: Backend
    model_source: ModelSource
    keep: Callable[[str], None]
    model_access: ModelAccess

    async def choices(self) -> list[ModelChoice]:
        return await self.model_source.choices()

    async def needs_download(self, name: str) -> bool:
        return self.model_source.downloadable(name)

    async def load(self) -> None:
        await self.backend.load()

    async def select(self, name: str) -> None:
        """Chooses a model without loading it, for when none is loaded yet. It loads on first use."""
        async with self.model_access.foreground():
            await self.backend.select(name)

    async def use(self, name: str, *, keep: bool) -> AsyncGenerator[DownloadProgress]:
        async with aclosing(self.model_source.pull(name)) as steps:
            async for step in steps:
                yield step
        yield DownloadProgress("Loading")
        async with self.model_access.foreground():
            before = await self.backend.select(name)
            try:
                await self.backend.load()
            except BaseException:
                await self.backend.select(before)
                raise
        if keep:
            self.keep(name)
