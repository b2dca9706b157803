"""A few of the user's messages that are read together, with what came before them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from psyche.learning.typed_message import TypedMessage
from psyche.mnemosyne.english.assertions import is_meant
from psyche.mnemosyne.store.store import Store
from psyche.text import one_line, quoted, sentences

_TURNS_SHOWN_BEFORE = 4
_TURNS_BEFORE, _TURNS_AFTER = 20, 3
"""How far to look for the start of a role-play, and for a message that takes the last one back."""
_CONTEXT_CHARACTERS = 240


@dataclass(frozen=True)
class Batch:
    turns: Sequence[TypedMessage]
    """A stretch of the episode, with Psyche's replies."""
    messages: Sequence[TypedMessage]
    """Those of the turns that are to be read."""

    @classmethod
    def of(cls, store: Store, message_ids: Sequence[str]) -> Self:
        first, last = store.messages.get(message_ids[0]), store.messages.get(message_ids[-1])
        around = store.messages.between(
            first.episode_id, first.position - _TURNS_BEFORE, last.position + _TURNS_AFTER
        )
        memories = store.memories.get(message.id for message in around if message.content).values()
        turns = [TypedMessage.of(store, memory) for memory in memories]
        return cls(turns, [turn for turn in turns if turn.memory.id in message_ids and turn.spans])

    def context(self) -> Sequence[TypedMessage]:
        """The turns that the model is shown before the first message."""
        return self.before(self.messages[0])[-_TURNS_SHOWN_BEFORE:]

    def shown(self) -> Sequence[TypedMessage]:
        """The turns from the first message to the last."""
        return self.turns[self.turns.index(self.messages[0]) : self.turns.index(self.messages[-1]) + 1]

    def before(self, message: TypedMessage) -> Sequence[TypedMessage]:
        return self.turns[: self.turns.index(message)]

    def question_before(self, message: TypedMessage) -> str:
        """The last question in the reply before a message, if there is one."""
        before = self.before(message)
        reply = _abridged(before[-1]) if before and before[-1].memory.role == "assistant" else ""
        return next((one for one in reversed(sentences(reply)) if one.endswith(("?", "？", "؟"))), "")

    def line(self, turn: TypedMessage) -> str:
        speaker = "User" if turn.memory.role == "user" else "Psyche"
        return f"{speaker}: {quoted(turn.text if turn in self.messages else _abridged(turn))}"

    def is_meant(self, message: TypedMessage, span: range) -> bool:
        """Whether some words pass the rules against role-play, supposition and jokes."""
        earlier = [turn.text for turn in self.before(message) if turn.spans]
        later = (turn.text for turn in self.turns[self.turns.index(message) + 1 :] if turn.spans)
        return is_meant(message.memory.text, span, earlier, next(later, ""))


def _abridged(turn: TypedMessage) -> str:
    """The start of what the user typed, or the end of a reply, which is where its question is."""
    if turn.memory.role == "user":
        return one_line(turn.text, _CONTEXT_CHARACTERS)
    text = turn.memory.text
    return text if len(text) <= _CONTEXT_CHARACTERS else f"…{text[-_CONTEXT_CHARACTERS:]}"
