"""What Psyche has learned about the user, and how, as plain values."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

FactKind = Literal["fact", "preference", "goal", "challenge", "achievement", "belief"]
FactStatus = Literal["current", "doubted", "superseded", "rejected"]
Author = Literal["psyche", "user", "agent"]
Category = Literal[
    "work", "personal", "health", "learning", "relationship", "finance", "creative", "technical", "other"
]
EntityKind = Literal["person", "pet", "place", "project", "goal", "fear"]
Closeness = Literal["primary", "secondary", "neutral"]
Stage = Literal["frozen", "unfreezing", "changing", "refreezing"]

Change = Literal["add", "update", "merge", "skip", "supersede", "doubt", "confirm", "correct", "reject"]
"""What can be done to facts."""
Action = (
    Change
    | Literal["recall", "greet", "ask", "pin", "unpin", "edit", "forget", "prune"]
    | Literal["read", "digest", "cluster", "summarise", "dream", "reflect", "fail"]
)

_MAX_LOG_ODDS = 4.0


def probability(log_odds: float) -> float:
    """No amount of evidence makes a thing certain."""
    return 1 / (1 + math.exp(-max(-_MAX_LOG_ODDS, min(log_odds, _MAX_LOG_ODDS))))


@dataclass(frozen=True)
class Belief:
    """How a fact stands."""

    kind: FactKind
    confidence: float
    status: FactStatus
    author: Author
    """Who worded it. Only the user can overrule the user."""
    confirmed: bool
    successor: str | None
    """The id of the fact that replaced it."""
    rival: str | None
    """The id of a later fact that may contradict it."""

    @property
    def held(self) -> bool:
        return self.status in ("current", "doubted")


@dataclass(frozen=True)
class Cost:
    tokens: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class LogEntry:
    """A line of the log. Its texts are looked up when it is read, so it loses whatever is forgotten."""

    id: str
    action: Action
    subjects: tuple[str, ...]
    """The texts that it made, changed or recalled."""
    cause: str
    """The user's words that led to it, or else `you`, `sleep` or `agent`."""
    cost: Cost
    created_at: datetime
    undone: bool


@dataclass(frozen=True)
class Topic:
    name: str
    category: Category
    mentions: int
    sentiment: float
    """From -1 to 1."""
    context: str
    """A sentence of the user's."""


@dataclass(frozen=True)
class Theme:
    """Topics that are alike, from one episode or more."""

    name: str
    category: Category
    topics: tuple[tuple[str, Topic], ...]
    """Each with its episode's id, newest first."""


@dataclass(frozen=True)
class Relation:
    subject: str | None
    """An entity's id, or None for the user."""
    label: str
    receipts: tuple[str, ...]
    past: bool


@dataclass(frozen=True)
class Entity:
    id: str
    kind: EntityKind
    name: str
    aliases: tuple[str, ...]
    relations: tuple[Relation, ...]
    """What it is to others: the user's sister, or Anna's husband."""
    strength: float
    """From 0 to 1, rising with each message that speaks of it."""
    episodes: tuple[str, ...]
    """The ids of those that discussed it, newest first."""
    closeness: Closeness | None
    stage: Stage | None
