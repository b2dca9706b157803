"""The note beside a user's message: the hour, what came to mind, documents, the agenda, and the mood.

To add a kind of line, add a function to `LINES`. Every client then gets it, drafts included.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from psyche.elpis.backend import Backend
from psyche.mnemosyne.keywords import content_words
from psyche.phrases import ABOUT_DOCUMENTS, dream_line, memory_line
from psyche.text import day
from psyche.types.messages import Excerpt, Message

OPENING = "["
"""How a note begins. A weak model tends to copy it, and so to show the user a note of its own making."""

_NEAR_DUPLICATE = 0.8
_FEWEST_TOKENS_PER_MEMORY = 15
_FRAME_TOKENS = 30
"""Room in a note for what is not a memory: the brackets, the hour and the mood."""


def _hour_line(message: Message, previous: Message | None) -> Iterable[str]:
    if previous is None or _hour(previous.created_at) != _hour(message.created_at):
        yield f"It is {_hour(message.created_at)}."


def _memory_lines(message: Message, previous: Message | None) -> Iterable[str]:
    return (memory_line(excerpt) for excerpt in message.recalled if not excerpt.is_material)


def _document_lines(message: Message, previous: Message | None) -> Iterable[str]:
    lines = [memory_line(excerpt) for excerpt in message.recalled if excerpt.is_material]
    return [ABOUT_DOCUMENTS, *lines] if lines else []


def _dream_lines(message: Message, previous: Message | None) -> Iterable[str]:
    return map(dream_line, message.dreams)


def _agenda_lines(message: Message, previous: Message | None) -> Iterable[str]:
    return (line.text for line in message.agenda)


def _mood_line(message: Message, previous: Message | None) -> Iterable[str]:
    if message.mood_line != (previous.mood_line if previous else ""):
        yield message.mood_line or "You feel steady again."


LINES: list[Callable[[Message, Message | None], Iterable[str]]] = [
    _hour_line,
    _memory_lines,
    _document_lines,
    _dream_lines,
    _agenda_lines,
    _mood_line,
]
"""Each takes a message and the user's one before it in the prompt. It may use only what is stored with
them, so that a note reads the same on every later turn and the prompt's cache holds.
"""


def render(message: Message, previous: Message | None) -> str:
    """The note in its brackets, or nothing if it has no lines."""
    text = "\n".join(line for lines in LINES for line in lines(message, previous))
    return f"{OPENING}{text}]" if text else ""


async def choose(candidates: Sequence[Excerpt], backend: Backend, *, room: int) -> tuple[Excerpt, ...]:
    """The first of the candidates that are unlike each other, and fit in a note of `room` tokens."""
    excerpts = _unlike_each_other(candidates[: room // _FEWEST_TOKENS_PER_MEMORY])
    room -= _FRAME_TOKENS
    chosen: list[Excerpt] = []
    for excerpt, size in zip(excerpts, await backend.count([memory_line(e) for e in excerpts]), strict=True):
        while size > room and not chosen and excerpt.text:  # The best one is shortened, not left out.
            excerpt = replace(excerpt, stop=excerpt.start + len(excerpt.text) * 3 // 4)
            (size,) = await backend.count([memory_line(excerpt)])
        if size <= room and excerpt.text:
            chosen.append(excerpt)
            room -= size
    return tuple(chosen)


def _unlike_each_other(candidates: Sequence[Excerpt]) -> list[Excerpt]:
    kept: list[tuple[Excerpt, set[str]]] = []
    for candidate in candidates:
        words = content_words(candidate.text) or {candidate.text}
        if all(len(words & other) < _NEAR_DUPLICATE * len(words | other) for _, other in kept):
            kept.append((candidate, words))
    return [excerpt for excerpt, _ in kept]


def _hour(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local:%A} {day(moment)}, after {local.hour % 12 or 12} {'am' if local.hour < 12 else 'pm'}"
