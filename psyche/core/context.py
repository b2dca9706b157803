"""The working context: the part of an episode that the model sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

from psyche.core.note import with_note
from psyche.core.system_turn import introduction, profile
from psyche.core.tool_results import shown
from psyche.personas import Persona
from psyche.text import day, quoted
from psyche.types.completions import Turn
from psyche.types.messages import Memory, Message, Summary

_SHORT_CHARACTERS = 500


@dataclass(frozen=True)
class WorkingContext:
    persona: Persona
    facts: tuple[Memory, ...]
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
        messages = self._seen(answering=True)
        noted = (excerpt.memory for message in messages for excerpt in message.recalled)
        return {item.id for items in (self.opening, self.recap, messages, noted) for item in items}

    def turns(self, *, answering: bool) -> tuple[Turn, ...]:
        """Ready for the model to answer, or else for the user's next message."""
        turns = [Turn("system", self.system(introduction(self.persona)))]
        previous = None
        for message in self._seen(answering=answering):
            if message.role == "user":
                # Templates want turns to alternate. A stand-in reply would do, but models copy it.
                unanswered = [turns.pop().content] if turns[-1].role == "user" else []
                turns += [
                    *_closed(turns),
                    Turn("user", "\n\n".join([*unanswered, with_note(message, previous)])),
                ]
                previous = message
            elif turns[-1].role in ("user", "tool"):
                calls = tuple(replace(call, result=None) for call in message.calls)
                turns.append(Turn("assistant", message.content, calls, message.thought if calls else ""))
                turns += [
                    Turn("tool", shown(full), (call,))
                    for full, call in zip(message.calls, calls, strict=True)
                ]
        if not answering and turns[-1].role == "user":
            turns.pop()
        return tuple(turns if answering else turns + _closed(turns))

    def _seen(self, *, answering: bool) -> list[Message]:
        """Without any long message that was stopped before its reply, which the next turn would wait on."""
        said = [message for message in self.messages if message.content or message.calls]
        return [
            message
            for message, after in zip(said, [*said[1:], None], strict=False)
            if message.role == "assistant"
            or (after.role == "assistant" if after else answering)
            or (len(message.content) <= _SHORT_CHARACTERS and not message.attachments)
        ]

    def with_message(self, changed: Message) -> Self:
        return replace(self, messages=tuple(changed if m.id == changed.id else m for m in self.messages))

    def starting_at(self, position: int) -> Self:
        kept = tuple(message for message in self.messages if message.position >= position)
        return replace(self, messages=kept, start=max(self.start, position))

    def halfway(self, sizes: Sequence[int]) -> int | None:
        """The position of the user's message that best divides these sizes. None with one exchange."""
        before = [0, *accumulate(sizes)]
        cuts = [n for n, message in enumerate(self.messages) if n and message.role == "user"]
        cut = min(cuts, key=lambda n: abs(2 * before[n] - before[-1]), default=None)
        return None if cut is None else self.messages[cut].position

    def system(self, lead: str) -> str:
        """One system turn, because some templates refuse a second. What changes least comes first."""
        parts = [lead, profile(self.facts)]
        for heading, summaries in (("Earlier conversations", self.opening), ("This one so far", self.recap)):
            if summaries:
                parts.append("\n".join([f"{heading}:", *map(summary_line, summaries)]))
        return "\n\n".join(filter(None, parts))


def _closed(turns: Sequence[Turn]) -> list[Turn]:
    return [Turn("assistant", "")] if turns[-1].role == "tool" else []


def summary_line(summary: Summary) -> str:
    return f"- {day(summary.created_at)}: {quoted(summary.text)}"
