"""One client's connection to the host: reading its calls, and streaming back their results."""

import asyncio
import json
from contextlib import aclosing, suppress

from psyche.clients.operations import Json, frame, pack_error, perform
from psyche.clients.socket_channel import ACKNOWLEDGED_EVERY
from psyche.mind.client import MindClient
from psyche.mind.mind import Mind


class ClientConnection:
    def __init__(self, mind: Mind, writer: asyncio.StreamWriter) -> None:
        self._client = MindClient(mind)
        self._writer = writer
        self._calls: dict[int, asyncio.Task[None]] = {}
        self._may_send: dict[int, asyncio.Semaphore] = {}
        """By call: how many more items may be sent before the client acknowledges some."""

    async def serve(self, reader: asyncio.StreamReader) -> None:
        """Runs until the client has gone, then stops its calls."""
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                while True:
                    self._handle(json.loads(await reader.readuntil()))
        finally:
            for call in self._calls.values():
                call.cancel()
            await asyncio.gather(*self._calls.values(), return_exceptions=True)
            await self._client.aclose()

    def _handle(self, request: Json) -> None:
        match request:
            case {"cancel": number} if number in self._calls:
                self._calls[number].cancel()
            case {"acknowledge": number} if number in self._calls:
                for _ in range(ACKNOWLEDGED_EVERY):
                    self._may_send[number].release()
            case {"call": number}:
                self._may_send[number] = asyncio.Semaphore(2 * ACKNOWLEDGED_EVERY)
                call = self._calls[number] = asyncio.create_task(self._perform(number, request))
                call.add_done_callback(lambda _: self._end(number))

    async def _perform(self, number: int, request: Json) -> None:
        async with aclosing(perform(self._client, request["name"], request["arguments"])) as items:
            async for item in items:
                await self._may_send[number].acquire()
                self._writer.write(frame(call=number, item=item))
                await self._writer.drain()

    def _end(self, number: int) -> None:
        call = self._calls.pop(number)
        del self._may_send[number]
        error = None if call.cancelled() else call.exception()
        if not self._writer.is_closing():
            failure = {"error": pack_error(error)} if isinstance(error, Exception) else {}
            self._writer.write(frame(call=number, **failure))
