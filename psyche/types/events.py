"""The events that one part of Psyche streams or publishes to another."""

from dataclasses import dataclass, field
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
    """How much of a prompt the model has read, in tokens. Cached tokens are in neither count."""

    read: int
    total: int


@dataclass(frozen=True)
class LongTextStarted:
    """The message is too long for the window, so its reply will take a while to begin."""


@dataclass(frozen=True)
class PartStarted:
    """The model has begun on one part of a text that is too long for its window."""

    number: int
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
    """The time spent writing the reply, not counting the time spent reading the prompt."""


@dataclass(frozen=True)
class Notice:
    text: str
    level: Literal["info", "warning", "error"] = "info"


ReplyEvent = (
    Recalled
    | LongTextStarted
    | PartStarted
    | PromptProgress
    | ThoughtDelta
    | TextDelta
    | ToolRequested
    | ReplyEnded
    | Notice
)


@dataclass(frozen=True)
class EpisodeUsed:
    """A caller's newest turn has been stored in this episode, and answered."""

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
    """The sleep cycle has logged an operation on memory."""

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


LeftOutReason = Literal[
    "already_there",
    "forgotten",
    "empty",
    "abandoned_branch",
    "attachment",
    "tool_use",
    "thinking",
    "hidden",
    "do_not_remember",
    "empty_conversation",
    "other_zip",
]


@dataclass(frozen=True)
class ImportProgress:
    """Progress of an import. `done` and `total` count bytes, and the other fields describe one batch."""

    done: int
    total: int
    added: int
    skipped: int
    problems: tuple[str, ...]
    forgotten: int = 0
    """How many stored records were erased, because the file says that they have been forgotten."""
    messages: int = 0
    """How many of the added records are messages."""
    conversations: int = 0
    """How many episodes gained their first message of this import."""
    left_out: dict[LeftOutReason, int] = field(default_factory=dict)
    """The skipped records, and the parts of a chat export that never became records."""


@dataclass(frozen=True)
class DocumentProgress:
    step: Literal["Reading", "Embedding"]
    left: int
    """How many files, or passages, the step has still to do."""


@dataclass(frozen=True)
class SteeringTrial:
    """One steering strength that calibration tried. The last `coherent` one is kept."""

    strength: float
    perplexity_ratio: float
    coherent: bool
