"""Doing long work on the event loop without holding up other clients."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

_QUICK_CHARACTERS = 20_000
_LOOP_TURNS = 8
"""How many turns of the event loop to give other tasks between two batches.

Reading a request, running it and sending its result each take a turn. With only one turn between two batches,
another client would wait for a batch at every step.
"""


async def let_others_run() -> None:
    for _ in range(_LOOP_TURNS):
        await asyncio.sleep(0)


async def in_batches(items: Iterable[Item], size: int = 200) -> AsyncIterator[list[Item]]:
    """Yields the items a batch at a time, and lets other tasks run between two batches."""
    remaining = iter(items)
    batch = list(islice(remaining, size))
    while batch:
        yield batch
        if batch := list(islice(remaining, size)):
            await let_others_run()


async def compute(work: Callable[[], Item], *, characters: int) -> Item:
    """Runs a pure function: in a thread if it has many `characters` to process, and otherwise at once."""
    return await asyncio.to_thread(work) if characters > _QUICK_CHARACTERS else work()
