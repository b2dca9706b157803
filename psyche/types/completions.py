"""A reply to a transcript that the caller owns, as plain values."""

from dataclasses import dataclass, field
from typing import Any, Literal

from psyche.types.calls import Options, ToolCall


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    """Those that an assistant's turn makes, or the one that a tool's turn answers."""
    thought: str = ""


@dataclass(frozen=True)
class Controls:
    """What a caller may ask of a reply. Whatever is unset follows the model's own recommendation."""

    top_p: float | None = None
    top_k: int | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    seed: int | None = None
    stop: tuple[str, ...] = ()
    schema: dict[str, Any] | None = None
    """The JSON Schema that the reply has to fit."""
    must_call: bool = False
    one_call: bool = False

    @property
    def sampling(self) -> dict[str, Any]:
        """The numbers that are set, under the names that samplers and servers share."""
        names = ("top_p", "top_k", "presence_penalty", "frequency_penalty", "seed")
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Completion:
    turns: tuple[Turn, ...]
    """In any order of roles, ending with a user's or a tool's."""
    origin: str
    plain: bool = False
    """Nothing is recalled, felt or stored."""
    options: Options = field(default_factory=Options)
    max_tokens: int | None = None
    temperature: float | None = None
    controls: Controls = Controls()


@dataclass(frozen=True)
class Embeddings:
    vectors: list[list[float]]
    tokens: int
