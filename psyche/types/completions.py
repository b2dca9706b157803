"""A reply to a transcript that the caller owns, as plain values."""

from dataclasses import dataclass, field
from typing import Any, Literal

from psyche.types.calls import Options, ToolCall


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    """The tool calls that an assistant's turn makes, or the one call that a tool's turn answers."""
    thought: str = ""
    own_words: str | None = None
    """What the user wrote, if the turn's content is known to hold more than that."""

    @property
    def words(self) -> str:
        return self.content if self.own_words is None else self.own_words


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
        """The sampling settings that are set, under the names that samplers and servers share."""
        names = ("top_p", "top_k", "presence_penalty", "frequency_penalty", "seed")
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Completion:
    turns: tuple[Turn, ...]
    """The caller's whole transcript. Roles may come in any order, but the last is `user` or `tool`."""
    origin: str
    plain: bool = False
    """Whether the request is a plain one, for which nothing is recalled, appraised or stored."""
    options: Options = field(default_factory=Options)
    max_tokens: int | None = None
    temperature: float | None = None
    controls: Controls = Controls()


@dataclass(frozen=True)
class Embeddings:
    vectors: list[list[float]]
    tokens: int
