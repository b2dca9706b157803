"""Watching for reminders that fall due."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from psyche import desktop
from psyche.clients.client import Client
from psyche.types.agenda import AgendaEntry
from psyche.types.errors import PsycheError

POLL_SECONDS = 2.0
"""It asks again and again rather than setting a timer, which would stand still while a laptop sleeps."""


async def watch(
    client: Client, show: Callable[[Sequence[AgendaEntry]], None], ring: Callable[[AgendaEntry], None]
) -> None:
    """Every watcher is shown all that is due. Only one rings for each, and notifies the desktop."""
    while True:
        with suppress(PsycheError):  # A lost connection is reported elsewhere, and comes back by itself.
            show(due := await client.agenda.due())
            for entry in due:
                if await client.agenda.claim_ring(entry.id):
                    ring(entry)
                    await desktop.notify(entry.text)
        await asyncio.sleep(POLL_SECONDS)
