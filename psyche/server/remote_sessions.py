"""Gives each remote chat its own connection to the mind, so that it joins and leaves as a local chat does."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field

from psyche.clients.client import Client

Connect = Callable[[], AbstractAsyncContextManager[Client]]

_IDLE_SECONDS = 30
_IDLE_SECONDS_AFTER_WATCH = 0.5
"""A chat keeps a `watch` call open for as long as it runs, so the end of that call means it has left."""


@dataclass
class _Session:
    client: "asyncio.Future[Client]"
    active_calls: int = 0
    idle_seconds: float = _IDLE_SECONDS
    call_ended: asyncio.Event = field(default_factory=asyncio.Event)


class RemoteSessions:
    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self._sessions: dict[str, _Session] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def client(self, name: str, *, watching: bool) -> AsyncIterator[Client]:
        if name not in self._sessions:
            self._sessions[name] = _Session(asyncio.get_running_loop().create_future())
            self._tasks.add(task := asyncio.create_task(self._hold_connection(name)))
            task.add_done_callback(self._tasks.remove)
        session = self._sessions[name]
        session.active_calls += 1
        if watching:
            session.idle_seconds = _IDLE_SECONDS_AFTER_WATCH
        try:
            yield await asyncio.shield(session.client)
        finally:
            session.active_calls -= 1
            session.call_ended.set()

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _hold_connection(self, name: str) -> None:
        session = self._sessions[name]
        try:
            async with self._connect() as client:
                session.client.set_result(client)
                while session.active_calls or session.call_ended.is_set():
                    session.call_ended.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(session.call_ended.wait(), session.idle_seconds)
                del self._sessions[name]
        except Exception as error:
            del self._sessions[name]
            session.client.set_exception(error)
