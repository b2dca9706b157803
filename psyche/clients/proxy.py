"""A `Client` whose mind is at the other end of a channel."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any, Protocol, cast

from psyche.clients.client import Client
from psyche.clients.operations import OPERATIONS, Json, Operation


class Channel(Protocol):
    async def open(self) -> object: ...

    async def close(self) -> None: ...

    def __call__(self, name: str, arguments: Mapping[str, Json]) -> AsyncGenerator[Json]:
        """Runs `operations.perform` at the other end of the channel, and yields what that yields."""


@asynccontextmanager
async def opened(channel: Channel) -> AsyncIterator[Client]:
    try:
        await channel.open()
        yield cast(Client, _Proxy(channel, ""))
    finally:
        await channel.close()


class _Proxy:
    def __init__(self, channel: Channel, prefix: str) -> None:
        self._channel = channel
        self._prefix = prefix

    def __getattr__(self, name: str) -> object:
        path = self._prefix + name
        if operation := OPERATIONS.get(path):
            call = self._stream if operation.streams else self._result
            return lambda *args, **kwargs: call(operation, operation.pack_arguments(*args, **kwargs))
        if any(known.startswith(f"{path}.") for known in OPERATIONS):
            return _Proxy(self._channel, f"{path}.")
        raise AttributeError(path)

    async def _stream(self, operation: Operation, arguments: Mapping[str, Json]) -> AsyncGenerator[object]:
        async with aclosing(self._channel(operation.name, arguments)) as items:
            async for item in items:
                yield operation.unpack_result(item)

    async def _result(self, operation: Operation, arguments: Mapping[str, Json]) -> object:
        parts: list[Any] = [part async for part in self._stream(operation, arguments)]
        return [item for part in parts for item in part] if operation.returns_list else parts[0]
