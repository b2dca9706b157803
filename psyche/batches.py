"""Working through many items without holding up the event loop."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


async def in_batches(items: Iterable[Item], size: int = 200) -> AsyncIterator[list[Item]]:
    """Yields the items a batch at a time, and lets other tasks run between two batches."""
    remaining = iter(items)
    batch = list(islice(remaining, size))
    while batch:
        yield batch
        if batch := list(islice(remaining, size)):
            await asyncio.sleep(0)
