"""`psyche dream`"""

import asyncio
from contextlib import aclosing

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.phrases import describe_change
from psyche.types.events import MemoryChanged


def dream(
    context: typer.Context, model: options.ModelOption = None, as_json: options.JsonOption = False
) -> None:
    """Do all pending idle work now, dream once, and exit."""

    async def work() -> None:
        async with running.with_model(context, model) as client:
            await running.wait_for_index(client)
            printer = asyncio.create_task(_print_memory_changes(client))
            try:
                new_dream = await client.dream()
            finally:
                printer.cancel()
        if new_dream is None:
            console.inform("There is nothing to dream on yet. Tell Psyche something first.")
        if as_json:
            sources = [console.memory_json(source) for source in new_dream.sources] if new_dream else []
            console.write_json({"dream": new_dream.text if new_dream else None, "sources": sources})
        elif new_dream:
            console.write(new_dream.text)

    running.run(work())


async def _print_memory_changes(client: Client) -> None:
    async with aclosing(client.watch()) as events:
        async for event in events:
            if isinstance(event, MemoryChanged) and event.operation.action not in ("read", "cluster"):
                console.inform(f"Psyche {describe_change(event.operation, 80)}")
