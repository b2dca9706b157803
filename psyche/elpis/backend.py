"""What the rest of Psyche asks of a chat model."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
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

Lane = Literal["chat", "upcoming", "background"]
"""Which cache a prompt may use.

`chat` is the conversation's own. `upcoming` prepares a prompt that the conversation will switch to, and
`background` is for dreams and summaries. Neither `upcoming` nor `background` disturbs `chat`.
"""

ModelEvent = PromptProgress | ThoughtDelta | TextDelta | ToolRequested | ReplyEnded


@dataclass(frozen=True)
class Prompt:
    """One system turn, then user and assistant turns in alternation. Tool turns may replace a user turn."""

    turns: tuple[Turn, ...]
    thinking: bool = False
    lane: Lane = "chat"
    tools: tuple[ToolSchema, ...] = ()
    is_draft: bool = False
    """Whether the last turn is a draft, which more words will follow."""
    conversation: str = ""
    """Names the conversation that is using the `chat` lane. The last few conversations keep their caches."""

    @property
    def awaits_reply(self) -> bool:
        return self.turns[-1].role in ("user", "tool")


@dataclass(frozen=True)
class SamplingBias:
    """How the mood adjusts sampling. The bias ends at a tool call, and is never sent to a server."""

    temperature: float = 1.0
    """A factor on the model's recommended temperature. A temperature that a caller set is left alone."""
    breadth: float = 1.0
    """A factor on how many candidate tokens top-k and top-p keep."""
    steering: float = 0.0
    """The share, from 0 to 1, of the calibrated steering strength to apply if steering is on."""


@dataclass(frozen=True)
class Sampling:
    """How to sample one reply. A value that is left unset follows the model's own recommendation."""

    max_tokens: int
    temperature: float | None = None
    grammar: str | None = None
    """A GBNF grammar that the reply must follow."""
    bias: SamplingBias = SamplingBias()
    controls: Controls = field(default_factory=Controls)
    unwanted_opening: str = ""
    """Text that a local model begins its reply with only if it is very sure of it."""


@dataclass(frozen=True)
class ModelInfo:
    window: int
    gpu_layers: int = 0
    warnings: tuple[str, ...] = ()


class Backend(Protocol):
    """A chat model, local or on a server. Its methods load the model when they need it."""

    async def select(self, name: str) -> str:
        """Switches to the named model, and returns the previous model's name."""

    async def close(self) -> None:
        """Releases the model and its caches, until a later call loads it again."""

    async def load(self) -> ModelInfo: ...

    async def count(self, texts: Sequence[str]) -> list[int]:
        """Returns the number of tokens in each text."""

    async def measure(self, prompt: Prompt) -> int:
        """Returns the number of tokens in a prompt, as `generate` or `warm` would read it."""

    async def render(self, prompt: Prompt) -> str:
        """Returns the exact text that the model, or its server, is given for a prompt."""

    def generate(self, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[ModelEvent]:
        """Answers a prompt that ends with a user's or a tool's turn."""

    def warm(self, prompt: Prompt) -> AsyncGenerator[PromptProgress]:
        """Reads into the cache a prompt that awaits a user's turn, or the rest of a draft.

        Whatever has been read stays cached, even if the warming is stopped.
        """

    async def save(self, prompt: Prompt) -> None:
        """Saves to disk the cached part of this prompt, and nothing beyond it. Never loads the model."""

    async def keep_only(self, prompt: Prompt | None) -> None:
        """Clears its caches, but for the part that begins this prompt. Never loads the model."""

    def calibrate(self) -> AsyncGenerator[SteeringTrial]:
        """Finds this model's control vectors and steering strength, and saves them for later runs."""


async def written(backend: Backend, prompt: Prompt, sampling: Sampling) -> str:
    """The text of a whole reply, for a caller that shows none of it on the way."""
    async with aclosing(backend.generate(prompt, sampling)) as events:
        return "".join([event.text async for event in events if isinstance(event, TextDelta)]).strip()


class ModelSource(Protocol):
    """The models that a backend can be given."""

    async def choices(self) -> list[ModelChoice]: ...

    def downloadable(self, name: str) -> bool: ...

    def pull(self, name: str) -> AsyncGenerator[DownloadProgress]:
        """Makes the named model ready to be selected, or raises an error that says why it cannot be."""
