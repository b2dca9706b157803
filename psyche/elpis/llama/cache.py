"""One context and the tokens in it, kept so that a prompt is read only once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from psyche.elpis.llama.encoding.encoder import EncodedPrompt, shared_length
from psyche.elpis.llama.native import AbortFlag, LlamaContext, State

MAX_CHECKPOINTS = 4
"""One checkpoint for each branch point: the end of the system turn, both sides of the last user message, and
the end of what followed that message.
"""

_CHECKPOINT_SPACING = 256
"""The tokens between moving checkpoints, which is the most that an interrupt can make a model read again."""


@dataclass(frozen=True)
class CacheSnapshot:
    """A copy of a cache, outside any context."""

    tokens: list[int]
    checkpoints: dict[int, State]
    state: State


class PromptCache:
    def __init__(self, context: LlamaContext) -> None:
        self.context = context
        self.tokens: list[int] = []
        self._checkpoints: dict[int, State] = {}
        self._moving_checkpoint: int | None = None

    def reusable_length(self, tokens: Sequence[int]) -> int:
        """Returns how many of these tokens are cached and need not be read again."""
        shared = shared_length(self.tokens, tokens)
        return shared if shared == len(self.tokens) else self._nearest_rewind_point(shared)

    def trim_for(self, tokens: Sequence[int]) -> int:
        """Discards what these tokens cannot reuse from the cache, and returns the length that is left."""
        length = self.reusable_length(tokens)
        if length < len(self.tokens):
            self._rewind_to(length)
        return len(self.tokens)

    def read(self, prompt: EncodedPrompt, abort: AbortFlag) -> Iterator[int]:
        """Reads the prompt on from what `trim_for` left, and yields the length reached after each batch."""
        while (start := len(self.tokens)) < len(prompt.tokens):
            ahead = (branch_point for branch_point in prompt.branch_points if branch_point > start)
            self.append(
                prompt.tokens[start : min(start + self.context.batch, *ahead, len(prompt.tokens))], abort
            )
            if self.context.needs_checkpoints:
                self._consider_checkpoint(prompt.branch_points)
            yield len(self.tokens)

    def append(self, tokens: Sequence[int], abort: AbortFlag) -> None:
        try:
            self.context.evaluate(tokens, len(self.tokens), abort)
        except Exception:
            # After an abort, llama.cpp's own record of what it has read is not to be trusted.
            self._rewind_to(self._nearest_rewind_point(len(self.tokens)))
            raise
        self.tokens += tokens

    def snapshot(self) -> CacheSnapshot:
        return CacheSnapshot(list(self.tokens), dict(self._checkpoints), self.context.snapshot(whole=True))

    def restore(self, snapshot: CacheSnapshot) -> None:
        self._rewind_to(0)
        if self.context.restore(snapshot.state, whole=True):
            self.tokens = snapshot.tokens
            self._checkpoints = snapshot.checkpoints
            self._moving_checkpoint = None
        else:
            self.context.clear()

    def _nearest_rewind_point(self, length: int) -> int:
        if self.context.can_truncate(length):
            return length
        return max((checkpoint for checkpoint in self._checkpoints if checkpoint <= length), default=0)

    def _rewind_to(self, length: int) -> None:
        context = self.context
        # Restore the checkpoint first and truncate second. The other order, or either step alone, silently
        # leaves a wrong cache.
        reached = length > 0 and (context.can_truncate(length) or context.restore(self._checkpoints[length]))
        if not (reached and context.truncate(length)):
            context.clear()
            length = 0
        del self.tokens[length:]
        self._checkpoints = {
            checkpoint: state for checkpoint, state in self._checkpoints.items() if checkpoint <= length
        }

    def _consider_checkpoint(self, branch_points: frozenset[int]) -> None:
        """Saves a lasting checkpoint at a branch point. Between branch points, a single checkpoint moves
        along with the reading.
        """
        length = len(self.tokens)
        at_branch_point = length in branch_points
        if not at_branch_point and length - max(self._checkpoints, default=0) < _CHECKPOINT_SPACING:
            return
        if self._moving_checkpoint is not None:
            self._checkpoints.pop(self._moving_checkpoint, None)
        self._moving_checkpoint = None if at_branch_point else length
        self._checkpoints[length] = self.context.snapshot()
        if at_branch_point and len(self._checkpoints) > MAX_CHECKPOINTS:
            del self._checkpoints[min(self._checkpoints.keys() - branch_points)]
