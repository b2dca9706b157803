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
    """How much of the prompt has been read, from 0 to 1. None when no prompt is being read."""
    tokens_per_second: float | None = None
    context_used: int = 0
    context_episode: str = ""
    """The id of the episode whose prompt `context_used` counts."""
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
    """How many of the user's messages have yet to be read for facts."""


@dataclass(frozen=True)
class ModelChoice:
    name: str
    """A value for `model.name`."""
    label: str
    size: int
    """The model's size in bytes, which is approximate until it is downloaded."""
    note: str
    installed: bool
    recommended: bool


@dataclass(frozen=True)
class ContextReport:
    prompt: str
    tokens: dict[str, int]
    """The tokens in each part of the prompt. They add up to the whole prompt."""
    window: int
