"""What every command does around its own work: handling signals, and opening the mind."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING

import typer

from psyche.cli.console import inform, progress_bar, show_download
from psyche.cli.options import configure, model_required
from psyche.clients.client import Client
from psyche.home import Home
from psyche.types.errors import ConfigError, PsycheError
from psyche.types.events import Notice

if TYPE_CHECKING:
    from psyche.config import Settings

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(work: Coroutine[None, None, None], *, abrupt: bool = False) -> None:
    """Runs a command's work. A signal cancels the work, which then saves what it has.

    With `abrupt`, the process then exits at once, without waiting for other tasks or threads.
    """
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
async def connected(
    home: Home, settings: "Settings", *, model_required: bool = False, uses_model: bool = True
) -> AsyncIterator[Client]:
    """Connects to the home's mind, whose notices go to standard error."""
    from psyche.cli import connect

    async with connect.to_home(
        home, settings, model_required=model_required, uses_model=uses_model
    ) as client:
        printer = asyncio.create_task(_print_notices(client))
        try:
            yield client
        finally:
            with suppress(PsycheError):
                await client.status()  # A round trip lets the last notice arrive.
            await asyncio.sleep(0)
            printer.cancel()
            await asyncio.gather(printer, return_exceptions=True)


@asynccontextmanager
async def with_model(context: typer.Context, model: str | None) -> AsyncIterator[Client]:
    """Connects to the home's mind, and downloads the model if it is not installed."""
    home, settings = configure(context, model)
    async with connected(home, settings, model_required=model_required(context, model)) as client:
        await fetch_model(client, settings.model.name)
        yield client


def with_memory(context: typer.Context, work: Callable[[Client], Awaitable[None]]) -> None:
    """As `with_mind`, for a command that fails if memory is off."""
    _, settings = configure(context)
    if not settings.memory.enabled:
        raise ConfigError("Memory is off. Set `memory.enabled` to true to use it.")
    with_mind(context, work)


def with_mind(context: typer.Context, work: Callable[[Client], Awaitable[None]]) -> None:
    """Runs a command that needs the home's mind but not its model."""
    home, settings = configure(context)

    async def connect_and_work() -> None:
        async with connected(home, settings, uses_model=False) as client:
            await work(client)

    run(connect_and_work())


async def wait_for_index(client: Client, *, even_if_empty: bool = False) -> None:
    """Shows a progress bar, because indexing takes a long time after a large import."""
    waiting = asyncio.create_task(client.memory.wait_for_index(even_if_empty=even_if_empty))
    try:
        with progress_bar(in_bytes=False) as bar:
            task = bar.add_task("Indexing", visible=False)
            total = 0
            while not (await asyncio.wait([waiting], timeout=0.5))[0]:
                remaining = (await client.status()).unindexed
                total = max(total, remaining)
                bar.update(task, completed=total - remaining, total=total, visible=total > 0)
        waiting.result()
    finally:
        waiting.cancel()


async def fetch_model(client: Client, name: str) -> None:
    if await client.models.needs_download(name):
        await show_download(name, client.models.use(name, keep=False))


async def _print_notices(client: Client) -> None:
    async with aclosing(client.watch()) as events:
        async for event in events:
            if isinstance(event, Notice):
                inform(event.text)
