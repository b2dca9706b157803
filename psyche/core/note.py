"""The note before a user's message: the hour, what came to mind, and the mood."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from psyche.elpis.backend import Backend
from psyche.mnemosyne.keywords import overlap
from psyche.phrases import memory_line
from psyche.text import day, fenced, quoted
from psyche.types.messages import Attachment, Excerpt, Hit, Message

MAX_MEMORIES = 3
HITS = 10
"""How many to search for, since some will be weak, alike or too long."""

_NEAR_DUPLICATE = 0.8
_FRAME_TOKENS = 30
"""The brackets, the hour and the mood."""


def with_note(message: Message, previous: Message | None) -> str:
    """Made only from what is stored, so it reads the same on every later turn."""
    lines = [memory_line(excerpt) for excerpt in message.recalled]
    if previous is None or _hour(previous.created_at) != _hour(message.created_at):
        lines.insert(0, f"It is {_hour(message.created_at)}.")
    if message.mood_line != (previous.mood_line if previous else ""):
        lines.append(message.mood_line or "You feel steady again.")
    note = "\n".join(lines)
    return "\n\n".join(
        [*([f"[{note}]"] if note else []), message.content, *map(attached, message.attachments)]
    )


def attached(attachment: Attachment) -> str:
    return f"The file {quoted(attachment.name)}:\n{fenced(attachment.text)}"


async def choose(hits: Sequence[Hit], room: int, backend: Backend) -> tuple[Excerpt, ...]:
    excerpts: list[Excerpt] = []
    for hit in hits:
        if hit.relevant and all(
            overlap(hit.excerpt.text, other.text) < _NEAR_DUPLICATE for other in excerpts
        ):
            excerpts.append(hit.excerpt)
    room -= _FRAME_TOKENS
    chosen: list[Excerpt] = []
    for excerpt, size in zip(excerpts, await backend.count([memory_line(e) for e in excerpts]), strict=True):
        while size > room and not chosen and excerpt.text:  # The best one is shortened, not left out.
            excerpt = replace(excerpt, stop=excerpt.start + len(excerpt.text) * 3 // 4)
            (size,) = await backend.count([memory_line(excerpt)])
        if size <= room and excerpt.text and len(chosen) < MAX_MEMORIES:
            chosen.append(excerpt)
            room -= size
    return tuple(chosen)


def _hour(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local:%A} {day(moment)}, after {local.hour % 12 or 12} {'am' if local.hour < 12 else 'pm'}"
