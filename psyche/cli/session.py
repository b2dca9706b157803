"""What every command does around its own work: settings, signals, and opening the mind."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from psyche.cli.console import progress, remark, show_download
from psyche.clients.client import Client
from psyche.errors import ConfigError, PsycheError
from psyche.events import Notice
from psyche.home import Home

if TYPE_CHECKING:
    from psyche.config import Settings

ModelOption = Annotated[
    str | None, typer.Option("--model", help="A catalogue name, a GGUF file, or hf:owner/repo/file.gguf.")
]
NewOption = Annotated[bool, typer.Option("--new", help="Start a new episode.")]
WorkspaceOption = Annotated[
    str | None, typer.Option("--workspace", help="The folder that tools may read freely. Default: this one.")
]
PrivateOption = Annotated[
    bool, typer.Option("--private", help="Recall, but store nothing of this conversation.")
]
PersonaOption = Annotated[str | None, typer.Option("--persona", help="Who Psyche speaks as.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def configure(context: typer.Context, model: str | None = None) -> "tuple[Home, Settings]":
    """`--model` means the same before a command's name as after it."""
    from psyche.config import load_settings

    home, root = Home.locate(), context.find_root().params
    if context.parent and (root.get("server") or root.get("mcp_server")):
        raise ConfigError(
            "--server and --mcp-server are for the chat alone. Run this command where the mind is."
        )
    return home, load_settings(home.config, os.environ, model or root.get("model"))


def insists(context: typer.Context, model: str | None = None) -> bool:
    return bool(model or context.find_root().params.get("model"))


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
    home: Home, settings: "Settings", *, insists: bool = False, talks: bool = True
) -> AsyncIterator[Client]:
    """A mind whose notices go to standard error."""
    from psyche.cli import reach

    async with reach.own(home, settings, insists=insists, talks=talks) as client:
        relay = asyncio.create_task(_relay_notices(client))
        try:
            yield client
        finally:
            with suppress(PsycheError):
                await client.status()  # Lets the last notice out.
            await asyncio.sleep(0)
            relay.cancel()
            await asyncio.gather(relay, return_exceptions=True)


def with_memory(context: typer.Context, work: Callable[[Client], Awaitable[None]]) -> None:
    if not configure(context)[1].memory.enabled:
        raise ConfigError("Memory is off. Set `memory.enabled` to true to use it.")
    with_mind(context, work)


def with_mind(context: typer.Context, work: Callable[[Client], Awaitable[None]]) -> None:
    home, settings = configure(context)

    async def opened() -> None:
        async with headless(home, settings, talks=False) as client:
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
                remark(event.text)
