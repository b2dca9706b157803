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
class _Session:
    client: "asyncio.Future[Client]"
    calls: int = 0
    patience: float = _PATIENCE_SECONDS
    stirred: asyncio.Event = field(default_factory=asyncio.Event)


class RemoteSessions:
    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self._sessions: dict[str, _Session] = {}
        self._stays: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def client(self, name: str, *, watching: bool) -> AsyncIterator[Client]:
        if name not in self._sessions:
            self._sessions[name] = _Session(asyncio.get_running_loop().create_future())
            self._stays.add(stay := asyncio.create_task(self._stay(name)))
            stay.add_done_callback(self._stays.remove)
        session = self._sessions[name]
        session.calls += 1
        session.patience = _AFTER_WATCHING_SECONDS if watching else session.patience
        try:
            yield await asyncio.shield(session.client)
        finally:
            session.calls -= 1
            session.stirred.set()

    async def aclose(self) -> None:
        for stay in self._stays:
            stay.cancel()
        await asyncio.gather(*self._stays, return_exceptions=True)

    async def _stay(self, name: str) -> None:
        session = self._sessions[name]
        try:
            async with self._connect() as client:
                session.client.set_result(client)
                while session.calls or session.stirred.is_set():
                    session.stirred.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(session.stirred.wait(), session.patience)
                del self._sessions[name]
        except Exception as error:
            del self._sessions[name]
            session.client.set_exception(error)
