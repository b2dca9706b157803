"""Everything that one part tells another as it happens."""

from dataclasses import dataclass
from typing import Literal

from psyche.types.calls import ToolCall, ToolResult
from psyche.types.feelings import MoodPoint
from psyche.types.knowledge import LogEntry
from psyche.types.messages import Dream, Excerpt, Memory
from psyche.types.status import Status

FinishReason = Literal["stop", "length"]


@dataclass(frozen=True)
class Recalled:
    excerpts: tuple[Excerpt, ...]


@dataclass(frozen=True)
class PromptProgress:
    """Counts only the tokens that were not already cached."""

    read: int
    total: int


@dataclass(frozen=True)
class ThoughtDelta:
    text: str


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ToolRequested:
    call: ToolCall


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int

    @property
    def spent(self) -> int:
        """The tokens that had to be computed."""
        return self.prompt_tokens - self.cached_tokens + self.completion_tokens


@dataclass(frozen=True)
class ReplyEnded:
    finish_reason: FinishReason
    usage: Usage
    seconds: float
    """Spent writing, after the prompt was read."""


@dataclass(frozen=True)
class Notice:
    text: str
    level: Literal["info", "warning", "error"] = "info"


ReplyEvent = Recalled | PromptProgress | ThoughtDelta | TextDelta | ToolRequested | ReplyEnded | Notice


@dataclass(frozen=True)
class EpisodeUsed:
    """A completion has been stored."""

    episode_id: str


CompletionEvent = ReplyEvent | EpisodeUsed


@dataclass(frozen=True)
class ToolStarted:
    call: ToolCall


@dataclass(frozen=True)
class ToolEnded:
    call: ToolCall
    result: ToolResult


AgentEvent = ReplyEvent | ToolStarted | ToolEnded


@dataclass(frozen=True)
class DreamStarted:
    sources: tuple[Memory, ...]


@dataclass(frozen=True)
class DreamDelta:
    text: str


@dataclass(frozen=True)
class DreamEnded:
    dream: Dream


@dataclass(frozen=True)
class Compacted:
    """Summaries now stand in for an episode's oldest messages."""

    episode_id: str


@dataclass(frozen=True)
class MemoryChanged:
    """Sleep has done something to memory."""

    operation: LogEntry


@dataclass(frozen=True)
class Erased:
    """Something was forgotten, so no screen should go on showing it."""


@dataclass(frozen=True)
class MoodChanged:
    point: MoodPoint


@dataclass(frozen=True)
class StatusChanged:
    status: Status


AmbientEvent = (
    MoodChanged
    | DreamStarted
    | DreamDelta
    | DreamEnded
    | Compacted
    | Erased
    | MemoryChanged
    | StatusChanged
    | Notice
)


@dataclass(frozen=True)
class DownloadProgress:
    step: str
    done: int = 0
    total: int | None = None


@dataclass(frozen=True)
class ImportProgress:
    """`done` and `total` are the bytes so far. The rest are for one batch."""

    done: int
    total: int
    added: int
    skipped: int
    problems: tuple[str, ...]


@dataclass(frozen=True)
class SteeringTrial:
    """One strength that calibration tried. The last that was `coherent` is kept."""

    strength: float
    perplexity_ratio: float
    coherent: bool
