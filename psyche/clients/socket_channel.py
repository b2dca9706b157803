"""The channel to the home's own mind: lines of JSON on a private socket."""

import asyncio
import itertools
import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import suppress

from psyche.clients.operations import Json, frame, unpack_error
from psyche.types.errors import LinkError

MAX_FRAME_BYTES = 2**31

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_BACKLOG = 10_000
"""Items that a slow reader may fall behind by, before the mind is made to wait."""
_FAREWELL_SECONDS = 20


class SocketChannel:
    def __init__(self, connect: Callable[[], Awaitable[Streams]]) -> None:
        """It connects again on the first call after a loss."""
        self._connect = connect
        self._numbers = itertools.count()
        self._calls: dict[int, asyncio.Queue[Json]] = {}
        self._connecting = asyncio.Lock()
        self._link: tuple[asyncio.StreamWriter, asyncio.Task[None]] | None = None

    async def open(self) -> asyncio.StreamWriter:
        async with self._connecting:
            if self._link is None or self._link[1].done():
                reader, writer = await self._connect()
                self._link = writer, asyncio.create_task(self._read(reader, writer))
            return self._link[0]

    async def close(self) -> None:
        """Waits for the other end to close too. If this was its last client, its process has then ended."""
        if self._link:
            writer, reading = self._link
            with suppress(OSError, RuntimeError):
                writer.write_eof()
            await asyncio.wait([reading], timeout=_FAREWELL_SECONDS)
            reading.cancel()

    async def __call__(self, name: str, arguments: Mapping[str, Json]) -> AsyncGenerator[Json]:
        writer, number = await self.open(), next(self._numbers)
        answers = self._calls[number] = asyncio.Queue(_BACKLOG)
        writer.write(frame(call=number, name=name, arguments=arguments))
        answer = {"item": None}
        try:
            while "item" in (answer := await answers.get()):
                yield answer["item"]
            if "error" in answer:
                raise unpack_error(answer["error"])
        finally:
            try:
                if "item" in answer and not writer.is_closing():
                    # Whatever the caller does next must find the work stopped, and what it had written saved.
                    writer.write(frame(cancel=number))
                    while "item" in await answers.get():
                        pass
            finally:
                del self._calls[number]
                while not answers.empty():  # The reader may be waiting for room.
                    answers.get_nowait()

    async def _read(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                while True:
                    answer = json.loads(await reader.readuntil())
                    if answers := self._calls.get(answer["call"]):
                        await answers.put(answer)
        finally:
            writer.close()
        lost = {
            "kind": LinkError.__name__,
            "message": "Psyche's mind stopped. It starts again when needed.",
            "notes": [],
        }
        for answers in list(self._calls.values()):
            await answers.put({"error": lost})
