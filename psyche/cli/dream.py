"""`psyche dream`"""

import asyncio
from contextlib import aclosing

import typer

from psyche.cli import console, session
from psyche.clients.client import Client
from psyche.events import Remembered
from psyche.text import deed


def dream(
    context: typer.Context, model: session.ModelOption = None, as_json: session.JsonOption = False
) -> None:
    """Do all pending idle work now, dream once, and exit."""
    home, settings = session.configure(context, model)

    async def work() -> None:
        async with session.headless(home, settings, insists=session.insists(context, model)) as client:
            await session.fetch_model(client, settings.model.name)
            await session.wait_for_index(client)
            narration = asyncio.create_task(_narrate(client))
            try:
                dreamt = await client.dream()
            finally:
                narration.cancel()
        if dreamt is None:
            console.remark("There is nothing to dream on yet. Tell Psyche something first.")
        if as_json:
            sources = [console.memory_json(source) for source in dreamt.sources] if dreamt else []
            console.write_json({"dream": dreamt.text if dreamt else None, "sources": sources})
        elif dreamt:
            console.write(dreamt.text)

    session.run(work())


async def _narrate(client: Client) -> None:
    async with aclosing(client.watch()) as events:
        async for event in events:
            if isinstance(event, Remembered) and event.operation.action not in ("read", "cluster"):
                console.remark(f"Psyche {deed(event.operation, 80)}")
