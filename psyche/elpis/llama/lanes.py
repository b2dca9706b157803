"""Chooses the cache that serves a prompt."""

import math
from collections.abc import Callable, Sequence

from psyche.elpis.backend import Lane
from psyche.elpis.llama.cache import CacheSnapshot, PromptCache
from psyche.elpis.llama.encoding.encoder import shared_length
from psyche.elpis.llama.native import LlamaContext

_SIZE_STEP = 1024
_MAX_SNAPSHOTS = 3


class Lanes:
    """The chat's cache, and one spare cache that background work borrows.

    A cache is identified by its tokens, so no switch has to be announced: the chat takes over the spare as
    soon as the spare holds more of the chat's prompt. When conversations alternate, each one's cache is saved
    to a snapshot and restored, which costs far less than reading its prompt again.
    """

    def __init__(self, new_context: Callable[[int], LlamaContext], window: int) -> None:
        self._new_context = new_context
        self.window = window
        self.chat = PromptCache(new_context(window))
        self._spare: PromptCache | None = None
        self._conversation: str | None = None
        self._snapshots: dict[str, CacheSnapshot] = {}

    def choose(
        self, lane: Lane, tokens: Sequence[int], reply_tokens: int, conversation: str = ""
    ) -> PromptCache:
        if lane == "upcoming":
            return self._spare_of_at_least(self.window)
        if lane == "background":
            steps = math.ceil((len(tokens) + reply_tokens) / _SIZE_STEP)
            return self._spare_of_at_least(min(steps * _SIZE_STEP, self.window))
        if conversation != self._conversation:
            self._switch_conversation(conversation, tokens)
        spare = self._spare
        if (
            spare
            and spare.context.size == self.window
            and spare.reusable_length(tokens) > self.chat.reusable_length(tokens)
        ):
            self.chat.context.close()
            self.chat, self._spare = spare, None
        return self.chat

    def keep_only(self, tokens: Sequence[int], conversation: str) -> None:
        """Afterwards the chat's cache is a start of these tokens, and there is no other."""
        self.choose("chat", tokens, 0, conversation).trim_for(tokens)
        self._snapshots.clear()
        if self._spare:
            self._spare.context.close()
            self._spare = None

    def _switch_conversation(self, conversation: str, tokens: Sequence[int]) -> None:
        snapshot = self._snapshots.pop(conversation, None)
        if self.chat.tokens and self._conversation is not None:
            if len(self._snapshots) >= _MAX_SNAPSHOTS:
                del self._snapshots[next(iter(self._snapshots))]
            self._snapshots[self._conversation] = self.chat.snapshot()
        self._conversation = conversation
        if snapshot and shared_length(snapshot.tokens, tokens) > self.chat.reusable_length(tokens):
            self.chat.restore(snapshot)

    def _spare_of_at_least(self, size: int) -> PromptCache:
        if self._spare and self._spare.context.size < size:
            self._spare.context.close()
            self._spare = None
        if self._spare is None:
            self._spare = PromptCache(self._new_context(size))
        return self._spare
