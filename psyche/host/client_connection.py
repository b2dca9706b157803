"""One client's connection."""

import asyncio
import json
from collections.abc import Collection
from contextlib import aclosing, suppress

from psyche.clients.operations import Json, frame, pack_error, perform
from psyche.mind.mind import Mind
from psyche.types.calls import Options


class ClientConnection:
    """It stands for the mind, and keeps track of what would have to be tidied if the client vanished."""

    def __init__(
        self, mind: Mind, everyone: Collection["ClientConnection"], writer: asyncio.StreamWriter
    ) -> None:
        self._mind = mind
        self._everyone = everyone
        self._writer = writer
        self._calls: dict[int, asyncio.Task[None]] = {}
        self._private: set[str] = set()
        self.episode_id = ""
        self.model_required = False

    def __getattr__(self, name: str) -> object:
        return getattr(self._mind, name)

    async def open_episode(self, *, new: bool = False, persona: str | None = None) -> str:
        """Never one that another client is in, whose screen would not show what is added."""
        taken = [connection.episode_id for connection in self._everyone if connection is not self]
        self.episode_id = await self._mind.open_episode(new=new, persona=persona, taken=taken)
        return self.episode_id

    async def open_private(self, persona: str | None = None) -> str:
        self._private.add(episode_id := await self._mind.open_private(persona))
        return episode_id

    async def set_active_episode(self, episode_id: str, options: Options) -> None:
        self.episode_id = episode_id
        await self._mind.set_active_episode(episode_id, options)

    async def serve(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                while True:
                    self._take(json.loads(await reader.readuntil()))
        finally:
            for call in self._calls.values():
                call.cancel()
            await asyncio.gather(*self._calls.values(), return_exceptions=True)
            if self.episode_id or self._private:
                await self._mind.leave([self.episode_id, *self._private])

    def _take(self, request: Json) -> None:
        if "cancel" in request:
            if call := self._calls.get(request["cancel"]):
                call.cancel()
            return
        number = request["call"]
        call = self._calls[number] = asyncio.create_task(self._perform(number, request))
        call.add_done_callback(lambda _: self._end(number))

    async def _perform(self, number: int, request: Json) -> None:
        async with aclosing(perform(self, request["name"], request["arguments"])) as items:
            async for item in items:
                self._writer.write(frame(call=number, item=item))
                await self._writer.drain()

    def _end(self, number: int) -> None:
        call = self._calls.pop(number)
        error = None if call.cancelled() else call.exception()
        if not self._writer.is_closing():
            failure = {"error": pack_error(error)} if isinstance(error, Exception) else {}
            self._writer.write(frame(call=number, **failure))
