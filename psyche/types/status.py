"""What a mind reports about itself, as plain values."""

from dataclasses import dataclass
from typing import Literal

Activity = Literal[
    "no model",
    "loading",
    "ready",
    "reading",
    "thinking",
    "replying",
    "summarising",
    "thinking back",
    "dreaming",
    "asleep",
]
IndexState = Literal["off", "starting", "ready", "broken"]


@dataclass(frozen=True)
class Status:
    model: str = ""
    activity: Activity = "no model"
    progress: float | None = None
    """From 0 to 1, while a prompt is read."""
    tokens_per_second: float | None = None
    context_used: int = 0
    context_episode: str = ""
    """Whose prompt `context_used` counts."""
    context_size: int = 0
    gpu_layers: int = 0
    index: IndexState = "off"
    unindexed: int = 0
    """Roughly how many passages the index has yet to take in, when it is far behind."""


@dataclass(frozen=True)
class StoreCounts:
    """How much the store holds."""

    episodes: int
    messages: int
    summaries: int
    dreams: int
    facts: int
    unread: int
    """The user's messages that sleep has yet to read."""


@dataclass(frozen=True)
class ModelChoice:
    name: str
    """A value for `model.name`."""
    label: str
    size: int
    """In bytes; approximate until it is downloaded."""
    note: str
    installed: bool
    recommended: bool


@dataclass(frozen=True)
class ContextReport:
    prompt: str
    tokens: dict[str, int]
    """By part. They add up to the whole prompt."""
    window: int
