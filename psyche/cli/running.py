"""What every command does around its own work: hearing signals, and opening the mind."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING

import typer

from psyche.cli.console import inform, progress, show_download
from psyche.cli.options import configure, model_required
from psyche.clients.client import Client
from psyche.home import Home
from psyche.types.errors import ConfigError, PsycheError
from psyche.types.events import Notice

if TYPE_CHECKING:
    from psyche.config import Settings

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(work: Coroutine[None, None, None], *, abrupt: bool = False) -> None:
    """A signal cancels the work, which then saves what it has. If `abrupt`, nothing else is waited for."""
    received: list[int] = []

    async def supervise() -> None:
        task = asyncio.create_task(work)

        def stop(number: int) -> None:
            if not received:
                task.cancel()
            received.append(number)

        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        await asyncio.wait([task])
        if abrupt and received:
            os._exit(128 + received[0])
        if not task.cancelled():
            task.result()

    asyncio.run(supervise())
    if received:
        raise typer.Exit(128 + received[0])


@asynccontextmanager
async def headless(
    home: Home, settings: "Settings", *, model_required: bool = False, uses_model: bool = True
) -> AsyncIterator[Client]:
    """A mind whose notices go to standard error."""
    from psyche.cli import connect

    async with connect.to_home(
        home, settings, model_required=model_required, uses_model=uses_model
    ) as client:
        relay = asyncio.create_task(_relay_notices(client))
        try:
            yield client
        finally:
            with suppress(PsycheError):
                await client.status()  # Lets the last notice out.
            await asyncio.sleep(0)
            relay.cancel()
            await asyncio.gather(relay, return_exceptions=True)


@asynccontextmanager
async def with_model(context: typer.Context, model: str | None) -> AsyncIterator[Client]:
    """Downloads it if need be."""
    home, settings = configure(context, model)
    async with headless(home, settings, model_required=model_required(context, model)) as client:
        await fetch_model(client, settings.model.name)
        yield client


def with_memory(context: typer.Context, work: Callable[[Client], Awaitable[None]]) -> None:
    if not configure(context)[1].memory.enabled:
        raise ConfigError("Memory is off. Set `memory.enabled` to true to use it.")
    with_mind(context, work)


def with_mind(context: typer.Context, work: Callable[[Client], Awaitable[None]]) -> None:
    home, settings = configure(context)

    async def opened() -> None:
        async with headless(home, settings, uses_model=False) as client:
            await work(client)

    run(opened())


async def wait_for_index(client: Client, *, even_if_empty: bool = False) -> None:
    """After a large import, this is a long wait."""
    waiting = asyncio.create_task(client.memory.wait_for_index(even_if_empty=even_if_empty))
    try:
        with progress(in_bytes=False) as bar:
            task = bar.add_task("Indexing", visible=False)
            most = 0
            while not (await asyncio.wait([waiting], timeout=0.5))[0]:
                left = (await client.status()).unindexed
                most = max(most, left)
                bar.update(task, completed=most - left, total=most, visible=most > 0)
        waiting.result()
    finally:
        waiting.cancel()


async def fetch_model(client: Client, name: str) -> None:
    if await client.models.needs_download(name):
        await show_download(name, client.models.use(name, keep=False))


async def _relay_notices(client: Client) -> None:
    async with aclosing(client.watch()) as events:
        async for event in events:
            if isinstance(event, Notice):
                inform(event.text)
