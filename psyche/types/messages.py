"""What is said and what is remembered, as plain values."""

import math
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Literal

from psyche.types.calls import ToolCall
from psyche.types.documents import Abridgement, Place
from psyche.types.feelings import TIERS, Appraisal, Emotion, Mood, Tier
from psyche.types.knowledge import Belief, Entity, Subject, Theme

Role = Literal["user", "assistant"]
MessageStatus = Literal["complete", "cut", "interrupted", "discarded"]
MemoryKind = Literal["message", "summary", "fact", "document"]
Annotation = Literal["outdated", "asked"]
Clock = Callable[[], datetime]

DEFAULT_PERSONA = "psyche"
MAX_MESSAGE_CHARACTERS = 1_000_000
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def today() -> date:
    return now().astimezone().date()


def new_id() -> str:
    return str(uuid.uuid4())


@dataclass(frozen=True)
class Receipt:
    """The words a memory rests on."""

    message_id: str
    quote: str


@dataclass(frozen=True)
class Memory:
    id: str
    kind: MemoryKind
    text: str
    created_at: datetime
    role: Role | None
    source_id: str | None
    receipts: tuple[Receipt, ...]
    name: str | None = None
    """The speaker's name, if the message was imported with one."""
    pinned: bool = False
    importance: float | None = None
    """How much the memory matters, from 0 to 1. None if that was never worked out."""
    episode_id: str | None = None
    origin: str | None = None
    important: bool = False
    appraisal: Appraisal | None = None
    mood: Mood | None = None
    """Psyche's mood when the memory was made."""
    persona: str = DEFAULT_PERSONA
    belief: Belief | None = None
    """The confidence and status of a fact. None for any other kind of memory."""
    tags: tuple[str, ...] = ()
    subject: Subject | None = None
    """What a fact is about, once sleep has said."""
    place: Place | None = None
    """Where a document's passage is. Only that of a diary has a `role`."""


@dataclass(frozen=True)
class MemoryFilter:
    kind: MemoryKind | None = None
    since: datetime = _EARLIEST
    before: datetime = _LATEST
    pinned: bool = False
    emotion: Emotion | None = None
    tier: Tier | None = None
    min_salience: float = 0
    topic: str | None = None
    """The name of a topic, a theme, a category or a tag."""
    persona: str | None = None
    role: Role | None = None
    holding: tuple[tuple[str, ...], ...] = ()
    """Terms that one passage must all hold. Each term is a choice of words."""

    @property
    def by_feeling(self) -> bool:
        return bool(self.emotion or self.tier or self.min_salience)

    @property
    def saliences(self) -> tuple[float, float]:
        """The lowest and the highest salience that pass the filter."""
        if self.tier is None:
            return self.min_salience, 1
        ceiling = min((floor for floor in TIERS.values() if floor > TIERS[self.tier]), default=1)
        return max(self.min_salience, math.nextafter(TIERS[self.tier], 1)), ceiling


EVERYTHING = MemoryFilter()


@dataclass(frozen=True)
class ForgetCandidate:
    """Something stored that the user is offered to forget: a memory, a dream or a discarded message."""

    id: str
    kind: str
    text: str
    created_at: datetime
    reason: str
    """Why the record is offered. Empty for the very record that the user asked to forget."""
    likely: bool = True
    """False if the record is only on the same subject as what the user asked to forget."""


@dataclass(frozen=True)
class Excerpt:
    """A reference to part of a memory."""

    memory: Memory
    start: int
    stop: int
    user_emotion: Emotion | None = None
    """The user's emotion when they said this, if it was strong."""
    annotation: Annotation | None = None
    """Tells the model that the excerpt is out of date, or that Psyche has just asked about it."""

    @property
    def text(self) -> str:
        return self.memory.text[self.start : self.stop]

    @property
    def is_material(self) -> bool:
        """Whether it is from a document, other than the user's own diary."""
        return self.memory.kind == "document" and self.memory.role is None


@dataclass(frozen=True)
class Hit:
    """A search result. `relevant` says that it is good enough to enter a prompt."""

    excerpt: Excerpt
    score: float
    relevant: bool
    reasons: dict[str, float] = field(default_factory=dict)
    """What each signal contributed to the score, by name."""


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str


@dataclass(frozen=True)
class AgendaLine:
    """A line in a note, about an event or else about the message that the note is beside."""

    about_id: str
    text: str


@dataclass(frozen=True)
class Message:
    episode_id: str
    position: int
    role: Role
    content: str
    created_at: datetime
    origin: str
    """How the message reached Psyche, such as `tui` or `ask`."""
    status: MessageStatus = "complete"
    thought: str = ""
    recalled: tuple[Excerpt, ...] = ()
    """On a user's message: the memories in the note before it."""
    mood_line: str = ""
    """On a user's message: what the note before it says of the mood."""
    attachments: tuple[Attachment, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    id: str = field(default_factory=new_id)
    has_note: bool = True
    """False for a turn in a caller's transcript that Psyche never stored, which is sent on as it came."""
    dreams: tuple["Dream", ...] = ()
    """The dream in its note, if the message asks about one."""
    agenda: tuple[AgendaLine, ...] = ()
    """What its note says of the agenda."""
    abridgement: Abridgement | None = None

    @property
    def noted_ids(self) -> list[str]:
        """The ids of the memories and dreams in its note."""
        return [*(excerpt.memory.id for excerpt in self.recalled), *(dream.id for dream in self.dreams)]


@dataclass(frozen=True)
class Summary:
    """What was written about an episode's messages before position `stop`."""

    episode_id: str
    stop: int
    text: str
    created_at: datetime
    id: str = field(default_factory=new_id)
    title: str | None = None
    """A digest's title. None for a summary that compaction wrote."""
    outdated: bool = False
    """Whether the prompt is to say that a fact from its messages is no longer held."""


@dataclass(frozen=True)
class Dream:
    text: str
    created_at: datetime
    sources: tuple[Memory, ...]
    interrupted: bool
    id: str = field(default_factory=new_id)
    reflection: bool = False


@dataclass(frozen=True)
class MemoryRequest:
    """What the model asks of its memory tool. With no query, it asks for the newest that pass the rest."""

    query: str = ""
    since: datetime = _EARLIEST
    before: datetime = _LATEST
    kind: MemoryKind | Literal["dream"] | None = None
    person: str = ""


@dataclass(frozen=True)
class MemoryFindings:
    excerpts: tuple[Excerpt, ...]
    dreams: tuple[Dream, ...]
    total: int
    """How many pass the request's filters and hold its words. Of messages, only the user's count."""


@dataclass(frozen=True)
class Greeting:
    """Something that Psyche says unasked, and the memories that it is about."""

    text: str
    excerpts: tuple[Excerpt, ...]
    discreet: bool = False
    """Whether the memories are too painful to show until the user asks."""


@dataclass(frozen=True)
class Review:
    """A period written up in Markdown, and the memories that it draws on."""

    text: str
    sources: tuple[Memory, ...]


@dataclass(frozen=True)
class BeliefReport:
    """All that Psyche believes about the user."""

    profile: tuple[Memory, ...]
    facts: tuple[Memory, ...]
    entities: tuple[Entity, ...]
    themes: tuple[Theme, ...]
    episodes: dict[str, "EpisodeListing"]
    """The episodes that the entities and themes refer to, by id."""
    answers: int
    brier: float | None
    """The Brier score of Psyche's confidence against the user's reviews of facts. A coin scores 0.25."""


@dataclass(frozen=True)
class MessagePage:
    """Part of an episode, with a count of the messages before it."""

    episode_id: str
    messages: tuple[Message, ...]
    earlier: int


@dataclass(frozen=True)
class EpisodeListing:
    id: str
    title: str
    """The title that the user gave, or else the digest's, or else the start of the first message."""
    active_at: datetime
    messages: int
    persona: str
