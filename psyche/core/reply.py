"""Storing a reply while it is written."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from types import TracebackType
from typing import Self

from psyche.core.conversation import Conversation
from psyche.mnemosyne.forgetting import removal
from psyche.types.errors import InputError
from psyche.types.events import ReplyEnded, ReplyEvent, TextDelta, ThoughtDelta, ToolRequested
from psyche.types.messages import Clock, Message

_SAVE_EVERY = timedelta(seconds=0.5)


class ReplyRecorder:
    """The recorder for a reply that is not to be stored, so it does nothing."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, stack: TracebackType | None) -> None: ...

    def cite(self, source_ids: Sequence[str]) -> None:
        """Says which message and memories the reply is made from."""

    def add(self, event: ReplyEvent) -> None: ...


class StoredReply(ReplyRecorder):
    """A reply is stored as interrupted until it ends, so that is how any failure leaves it."""

    def __init__(
        self,
        conversation: Conversation,
        answered: Message,
        clock: Clock,
        *,
        replaced: Sequence[Message],
        follows_tools: bool,
    ) -> None:
        """The `replaced` replies are discarded, but only once this one has begun."""
        self._store = conversation.store
        self._threshold = conversation.settings.memory.importance_threshold
        self._answered = answered
        self._clock = clock
        self._replaced = replaced
        self._is_first = not (follows_tools or any(reply.content or reply.calls for reply in replaced))
        self._finished = False
        self._saved_at = clock()
        position = self._store.messages.end_of_exchange(answered)
        self._reply = Message(
            answered.episode_id, position, "assistant", "", self._saved_at, answered.origin, "interrupted"
        )

    def __enter__(self) -> Self:
        self._store.messages.add(self._reply, streaming=True)
        return self

    def __exit__(self, kind: object, error: BaseException | None, stack: TracebackType | None) -> None:
        if isinstance(error, InputError):  # The message was refused, so it must not stay in the prompt.
            self._reply = replace(self._reply, status="discarded")
            if self._is_first:
                removal.discard(self._store, [self._answered, *self._replaced])
        if not self._finished:
            self._finish()

    def cite(self, source_ids: Sequence[str]) -> None:
        self._store.records.link(self._reply.id, source_ids)

    def add(self, event: ReplyEvent) -> None:
        self._reply = _extended(self._reply, event)
        if self._replaced and (self._reply.content or self._reply.calls):
            removal.discard(self._store, self._replaced)
            self._replaced = []
        if isinstance(event, ReplyEnded):
            self._finish()
        elif abs(self._clock() - self._saved_at) >= _SAVE_EVERY:
            self._store.messages.save(self._reply, streaming=True)
            self._saved_at = self._clock()

    def _finish(self) -> None:
        with self._store.transaction():
            self._save_whole(replace(self._reply, status="discarded") if self._replaced else self._reply)
            self._store.weigh(self._answered, self._threshold)
        self._finished = True

    def _save_whole(self, reply: Message) -> None:
        self._store.messages.save(reply)


def _extended(reply: Message, event: ReplyEvent) -> Message:
    match event:
        case TextDelta(text):
            return replace(reply, content=reply.content + text)
        case ThoughtDelta(text):
            return replace(reply, thought=reply.thought + text)
        case ToolRequested(call):
            return replace(reply, calls=(*reply.calls, call))
        case ReplyEnded(finish_reason):
            return replace(reply, status="cut" if finish_reason == "length" else "complete")
        case _:
            return reply
