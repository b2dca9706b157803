"""What the rest of Psyche asks of a chat model."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from psyche.events import PromptProgress, ReplyEnded, TextDelta, ThoughtDelta

Lane = Literal["chat", "next", "aside"]
"""Which cache a prompt may use.

`chat` is the conversation's own. `next` prepares a prompt that the conversation will switch to, and
`aside` is for dreams and summaries. Neither of those disturbs `chat`.
"""

ModelEvent = PromptProgress | ThoughtDelta | TextDelta | ReplyEnded


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Prompt:
    """One system turn, then user and assistant turns in alternation."""

    turns: tuple[Turn, ...]
    thinking: bool = False
    lane: Lane = "chat"


@dataclass(frozen=True)
class Sampling:
    """Whatever is left unset follows the model's own recommendation."""

    max_tokens: int
    temperature: float | None = None
    grammar: str | None = None
    """In GBNF."""


@dataclass(frozen=True)
class ModelInfo:
    window: int
    gpu_layers: int = 0
    warnings: tuple[str, ...] = ()


class Backend(Protocol):
    """Every method loads the model if it has to."""

    async def select(self, name: str) -> None:
        """Use this model from now on. An empty name selects none."""

    async def load(self) -> ModelInfo: ...

    async def count(self, texts: Sequence[str]) -> list[int]:
        """The tokens in each text."""

    async def measure(self, prompt: Prompt) -> int:
        """The tokens in a prompt, as `generate` or `warm` would read it."""

    def generate(self, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[ModelEvent]:
        """Answers a prompt that ends with a user's turn."""

    def warm(self, prompt: Prompt) -> AsyncGenerator[PromptProgress]:
        """Reads a prompt that awaits a user's turn. What an interrupted call has read stays read."""
