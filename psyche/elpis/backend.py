"""What the rest of Psyche asks of a chat model."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from psyche.types.calls import ToolSchema
from psyche.types.completions import Controls, Turn
from psyche.types.events import (
    DownloadProgress,
    PromptProgress,
    ReplyEnded,
    SteeringTrial,
    TextDelta,
    ThoughtDelta,
    ToolRequested,
)
from psyche.types.status import ModelChoice

Lane = Literal["chat", "next", "aside"]
"""Which cache a prompt may use.

`chat` is the conversation's own. `next` prepares a prompt that the conversation will switch to, and
`annotation` is for dreams and summaries. Neither of those disturbs `chat`.
"""

ModelEvent = PromptProgress | ThoughtDelta | TextDelta | ToolRequested | ReplyEnded


@dataclass(frozen=True)
class Prompt:
    """One system turn, then user and assistant turns in alternation. Tools' turns stand in for a user's."""

    turns: tuple[Turn, ...]
    thinking: bool = False
    lane: Lane = "chat"
    tools: tuple[ToolSchema, ...] = ()
    unfinished: bool = False
    """Its last turn is a draft, which more words will follow."""
    conversation: str = ""
    """Whose turn it is in the chat's cache. The last few keep theirs."""

    @property
    def awaits_answer(self) -> bool:
        return self.turns[-1].role in ("user", "tool")


@dataclass(frozen=True)
class SamplingBias:
    """How the mood bends sampling. It stops at a tool call, and a server gets none of it."""

    temperature: float = 1.0
    """A factor on the model's recommended temperature. One that a caller set is left alone."""
    breadth: float = 1.0
    """A factor on how many tokens are in the running."""
    steering: float = 0.0
    """From 0 to 1: a share of the strength that calibration found, if steering is on."""


@dataclass(frozen=True)
class Sampling:
    """Whatever is left unset follows the model's own recommendation."""

    max_tokens: int
    temperature: float | None = None
    grammar: str | None = None
    """In GBNF."""
    bias: SamplingBias = SamplingBias()
    controls: Controls = field(default_factory=Controls)


@dataclass(frozen=True)
class ModelInfo:
    window: int
    gpu_layers: int = 0
    warnings: tuple[str, ...] = ()


class Backend(Protocol):
    """Every method loads the model if it has to."""

    async def select(self, name: str) -> str:
        """Uses this model from now on, and returns the name of the one before."""

    async def close(self) -> None:
        """Lets go of the model and its caches, until the next call."""

    async def load(self) -> ModelInfo: ...

    async def count(self, texts: Sequence[str]) -> list[int]:
        """The tokens in each text."""

    async def measure(self, prompt: Prompt) -> int:
        """The tokens in a prompt, as `generate` or `warm` would read it."""

    async def render(self, prompt: Prompt) -> str:
        """Exactly what the model, or its server, is given."""

    def generate(self, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[ModelEvent]:
        """Answers a prompt that ends with a user's or a tool's turn."""

    def warm(self, prompt: Prompt) -> AsyncGenerator[PromptProgress]:
        """Reads a prompt that awaits a user's turn, or its rest. What was read stays read, even on a stop."""

    async def save(self, prompt: Prompt) -> None:
        """Keeps on disk what has been read of this prompt and no more. It loads nothing."""

    def calibrate(self) -> AsyncGenerator[SteeringTrial]:
        """Finds out how to steer this model, and keeps that for later runs."""


class ModelSource(Protocol):
    """The models that a backend can be given."""

    async def choices(self) -> list[ModelChoice]: ...

    def downloadable(self, name: str) -> bool: ...

    def pull(self, name: str) -> AsyncGenerator[DownloadProgress]:
        """Makes the model ready to be selected, or says why it cannot be."""
