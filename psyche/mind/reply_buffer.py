"""A buffer between the model and a client, so that a client that stops reading does not keep the model."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import TypeVar

from psyche.types.errors import LinkError
from psyche.types.events import PromptProgress, TextDelta, ThoughtDelta

Event = TypeVar("Event")

JOINED_FROM = 256
"""With this many events unread, new text is joined to the last piece rather than added after it."""

MAX_UNREAD = 1024
"""Only events that cannot be joined, such as tool calls, can reach this. The reply is then stopped."""


async def buffered(source: AsyncGenerator[Event]) -> AsyncGenerator[Event]:
    """Runs the source at its own pace. Closing this stream stops the source, and waits until it has."""
    unread: deque[Event] = deque()
    changed = asyncio.Event()

    async def fill() -> None:
        async with aclosing(source):
            async for event in source:
                _put(unread, event)
                changed.set()

    filling = asyncio.create_task(fill())
    filling.add_done_callback(lambda _: changed.set())
    try:
        while unread or not filling.done():
            if unread:
                yield unread.popleft()
            else:
                changed.clear()
                await changed.wait()
        filling.result()
    finally:
        filling.cancel()
        await asyncio.gather(filling, return_exceptions=True)


def _put(unread: deque[Event], event: Event) -> None:
    last = unread[-1] if len(unread) >= JOINED_FROM and type(unread[-1]) is type(event) else None
    if isinstance(last, TextDelta | ThoughtDelta) and isinstance(event, TextDelta | ThoughtDelta):
        unread[-1] = replace(event, text=last.text + event.text)
    elif isinstance(last, PromptProgress):
        unread[-1] = event
    elif len(unread) < MAX_UNREAD:
        unread.append(event)
    else:
        raise LinkError("The reply was stopped, because it was not being read. Ask again.")
