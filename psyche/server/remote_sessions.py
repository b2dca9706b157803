"""A connection to the mind for each distant chat, so that each comes and goes as a local one does."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field

from psyche.clients.client import Client

Connect = Callable[[], AbstractAsyncContextManager[Client]]

_PATIENCE_SECONDS = 30
_AFTER_WATCHING_SECONDS = 0.5
"""A chat watches for as long as it is open, so the end of that is the end of it."""


@dataclass
class _Guest:
    client: "asyncio.Future[Client]"
    calls: int = 0
    patience: float = _PATIENCE_SECONDS
    stirred: asyncio.Event = field(default_factory=asyncio.Event)


class Guests:
    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self._guests: dict[str, _Guest] = {}
        self._stays: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def client(self, name: str, *, watching: bool) -> AsyncIterator[Client]:
        if name not in self._guests:
            self._guests[name] = _Guest(asyncio.get_running_loop().create_future())
            self._stays.add(stay := asyncio.create_task(self._stay(name)))
            stay.add_done_callback(self._stays.remove)
        guest = self._guests[name]
        guest.calls += 1
        guest.patience = _AFTER_WATCHING_SECONDS if watching else guest.patience
        try:
            yield await asyncio.shield(guest.client)
        finally:
            guest.calls -= 1
            guest.stirred.set()

    async def aclose(self) -> None:
        for stay in self._stays:
            stay.cancel()
        await asyncio.gather(*self._stays, return_exceptions=True)

    async def _stay(self, name: str) -> None:
        guest = self._guests[name]
        try:
            async with self._connect() as client:
                guest.client.set_result(client)
                while guest.calls or guest.stirred.is_set():
                    guest.stirred.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(guest.stirred.wait(), guest.patience)
                del self._guests[name]
        except Exception as error:
            del self._guests[name]
            guest.client.set_exception(error)
