"""The working context: the part of an episode that the model sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import accumulate
from typing import Self

from psyche.core.note import with_note
from psyche.elpis.backend import Turn
from psyche.messages import Message, Summary
from psyche.text import day, quoted

PERSONA = files(__package__).joinpath("prompts/persona.txt").read_text(encoding="utf-8").strip()

_UNANSWERED = Turn("assistant", "(stopped)")
"""Templates want turns to alternate, and the model should not take up a message the user gave up on."""


@dataclass(frozen=True)
class Context:
    opening: tuple[Summary, ...]
    """Of other episodes."""
    recap: tuple[Summary, ...]
    """Of this episode's earlier turns."""
    messages: tuple[Message, ...]
    start: int
    recapped_to: int

    @property
    def memory_ids(self) -> set[str]:
        """All that the model can already see."""
        noted = (excerpt.memory for message in self.messages for excerpt in message.recalled)
        return {item.id for items in (self.opening, self.recap, self.messages, noted) for item in items}

    def turns(self, question: Message | None = None) -> tuple[Turn, ...]:
        turns = [Turn("system", self._system())]
        previous = None
        for message in (*self.messages, *([question] if question else [])):
            if message.role == "user":
                if turns[-1].role == "user":
                    turns.append(_UNANSWERED)
                turns.append(Turn("user", with_note(message, previous)))
                previous = message
            elif message.content and turns[-1].role == "user":
                turns.append(Turn("assistant", message.content))
        if not question and turns[-1].role == "user":
            turns.append(_UNANSWERED)
        return tuple(turns)

    def starting_at(self, position: int) -> Self:
        kept = tuple(message for message in self.messages if message.position >= position)
        return replace(self, messages=kept, start=max(self.start, position))

    def halfway(self, sizes: Sequence[int]) -> int | None:
        """The position of the user's message that best divides these sizes. None with one exchange."""
        before = [0, *accumulate(sizes)]
        cuts = [n for n, message in enumerate(self.messages) if n and message.role == "user"]
        cut = min(cuts, key=lambda n: abs(2 * before[n] - before[-1]), default=None)
        return None if cut is None else self.messages[cut].position

    def _system(self) -> str:
        """One system turn, because some templates refuse a second. What changes least comes first."""
        parts = [PERSONA]
        for heading, summaries in (("Earlier conversations", self.opening), ("This one so far", self.recap)):
            if summaries:
                parts.append("\n".join([f"{heading}:", *map(summary_line, summaries)]))
        return "\n\n".join(parts)


def summary_line(summary: Summary) -> str:
    return f"- {day(summary.created_at)}: {quoted(summary.text)}"
