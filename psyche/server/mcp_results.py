"""What the MCP tools return."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from psyche.types.agenda import AgendaEntry, EntryKind
from psyche.types.feelings import MoodPoint
from psyche.types.messages import Excerpt, MemoryKind, Receipt


class Emotion(BaseModel):
    valence: float = Field(description="From -1, low, to 1, cheerful.")
    arousal: float = Field(description="From -1, drowsy, to 1, alert.")
    word: str
    cause: str

    @classmethod
    def of(cls, point: MoodPoint) -> Self:
        return cls(
            valence=point.mood.valence, arousal=point.mood.arousal, word=point.mood.word, cause=point.cause
        )


class Remembrance(BaseModel):
    id: str
    kind: MemoryKind
    text: str = Field(description="The passage that matched, if the memory is long.")
    created_at: datetime
    role: str | None
    source_id: str | None
    receipts: list[Receipt]
    tags: list[str]
    importance: float | None
    outdated: bool = Field(description="The user has since said otherwise.")
    path: str | None = Field(None, exclude_if=lambda path: path is None, description="A document's file.")

    @classmethod
    def of(cls, excerpt: Excerpt, **more: object) -> Self:
        memory = excerpt.memory
        fields = {name: getattr(memory, name, None) for name in Remembrance.model_fields}
        receipts = [Receipt(memory.id, excerpt.text)] if memory.kind == "message" else memory.receipts
        return cls.model_validate(
            fields
            | {"text": excerpt.text, "receipts": receipts, "outdated": excerpt.annotation == "outdated"}
            | {"path": memory.place and memory.place.path}
            | more
        )


class Match(Remembrance):
    score: float
    relevant: bool = Field(description="False for a weak match.")


class Matches(BaseModel):
    memories: list[Match]


class Entry(BaseModel):
    id: str
    kind: EntryKind
    text: str
    starts_at: datetime
    all_day: bool
    done: bool
    receipts: list[Receipt]

    @classmethod
    def of(cls, entry: AgendaEntry) -> Self:
        return cls.model_validate(vars(entry) | vars(entry.when))


class Agenda(BaseModel):
    entries: list[Entry]


class Answer(BaseModel):
    response: str
    tool_calls: list[dict[str, Any]] = Field(description="In OpenAI's shape, for the caller to run.")
    finish_reason: str
    emotion: Emotion | None = Field(description="Null if moods are off.")
    memories_retrieved: int
    memories: list[Remembrance]


class WorkingMemory(BaseModel):
    messages: int
    tokens: int
    window: int


class State(BaseModel):
    model: str
    activity: str
    working_memory: WorkingMemory = Field(description="Of your last `chat`.")
    memories: int
    emotion: Emotion | None


class Cleared(BaseModel):
    messages: int


class Outcome(BaseModel):
    count: int
    error: dict[str, Any] | None
