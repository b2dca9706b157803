"""The channel to the home's own mind: lines of JSON on a private socket."""

import asyncio
import itertools
import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import suppress

from psyche.clients.operations import Json, frame, pack_error, unpack_error
from psyche.types.errors import LinkError

MAX_FRAME_BYTES = 2**31

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

ACKNOWLEDGED_EVERY = 256
"""A stream's reader acknowledges after this many items, and the host stays at most twice as far ahead.

So a stream that is not being read neither fills memory nor holds up the others on its connection.
"""
_CLOSE_SECONDS = 20


class SocketChannel:
    def __init__(self, connect: Callable[[], Awaitable[Streams]]) -> None:
        """The channel reconnects on the first call after a lost connection."""
        self._connect = connect
        self._call_numbers = itertools.count()
        self._calls: dict[int, asyncio.Queue[Json]] = {}
        self._connecting = asyncio.Lock()
        self._connection: tuple[asyncio.StreamWriter, asyncio.Task[None]] | None = None

    async def open(self) -> asyncio.StreamWriter:
        async with self._connecting:
            if self._connection is None or self._connection[1].done():
                reader, writer = await self._connect()
                self._connection = writer, asyncio.create_task(self._read_frames(reader, writer))
            return self._connection[0]

    async def close(self) -> None:
        """Waits for the host to close its end. If this was its last client, the host has then exited."""
        if self._connection:
            writer, reading = self._connection
            with suppress(OSError, RuntimeError):
                writer.write_eof()
            await asyncio.wait([reading], timeout=_CLOSE_SECONDS)
            reading.cancel()

    async def __call__(self, name: str, arguments: Mapping[str, Json]) -> AsyncGenerator[Json]:
        writer, number = await self.open(), next(self._call_numbers)
        frames = self._calls[number] = asyncio.Queue()
        writer.write(frame(call=number, name=name, arguments=arguments))
        received, count = {"item": None}, 0
        try:
            while "item" in (received := await frames.get()):
                count += 1
                if count % ACKNOWLEDGED_EVERY == 0 and not writer.is_closing():
                    writer.write(frame(acknowledge=number))
                yield received["item"]
            if "error" in received:
                raise unpack_error(received["error"])
        finally:
            try:
                if "item" in received and not writer.is_closing():
                    # Whatever the caller does next must find the work stopped, and what it had written saved.
                    writer.write(frame(cancel=number))
                    while "item" in await frames.get():
                        pass
            finally:
                del self._calls[number]

    async def _read_frames(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                while True:
                    received = json.loads(await reader.readuntil())
                    if frames := self._calls.get(received["call"]):
                        frames.put_nowait(received)
        finally:
            writer.close()
        lost = pack_error(LinkError("Psyche's mind stopped. It starts again when needed."))
        for frames in self._calls.values():
            frames.put_nowait({"error": lost})
