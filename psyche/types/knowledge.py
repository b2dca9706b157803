"""What Psyche has learned about the user, and how, as plain values."""

import math
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Literal

FactKind = Literal["fact", "preference", "goal", "challenge", "achievement", "belief"]
FactStatus = Literal["current", "doubted", "superseded", "rejected"]
Subject = Literal["name", "health", "home", "work", "people", "wishes", "interests", "money", "other"]
"""What a fact is about, in the profile's order. `name` covers who the user is, such as their age too, and
`wishes` is how they want to be answered.
"""
Author = Literal["psyche", "user", "agent"]
Category = Literal[
    "work", "personal", "health", "learning", "relationship", "finance", "creative", "technical", "other"
]
EntityKind = Literal["person", "pet", "place", "project", "goal", "fear"]
Closeness = Literal["primary", "secondary", "neutral"]
Stage = Literal["frozen", "unfreezing", "changing", "refreezing"]

Change = Literal["add", "update", "merge", "skip", "supersede", "doubt", "confirm", "correct", "reject"]
"""The logged actions that add or change a fact."""
Action = (
    Change
    | Literal["recall", "greet", "ask", "pin", "unpin", "edit", "forget", "prune"]
    | Literal["read", "digest", "cluster", "summarise", "dream", "reflect", "fail"]
    | Literal["plan", "word", "notice"]
)

_MAX_LOG_ODDS = 4.0


def probability(log_odds: float) -> float:
    """Converts log-odds to a probability, which is capped so that no evidence makes a fact certain."""
    return 1 / (1 + math.exp(-max(-_MAX_LOG_ODDS, min(log_odds, _MAX_LOG_ODDS))))


class Trust(IntEnum):
    """How much say a model has in learning. What was read at one level is read again at a higher one."""

    UNREAD = 0
    """No model has read it, though the rules of format 1 may have."""
    WEAK = 1
    CHECKED = 2
    FULL = 3


@dataclass(frozen=True)
class Belief:
    """A fact's standing: how sure Psyche is of it, and whether it still holds."""

    kind: FactKind
    confidence: float
    status: FactStatus
    author: Author
    """Who worded the fact. One that the user worded can be replaced only by another of theirs."""
    confirmed: bool
    successor: str | None
    """The id of the fact that replaced this one."""
    rival: str | None
    """The id of a later fact that may contradict this one."""

    @property
    def held(self) -> bool:
        return self.status in ("current", "doubted")


@dataclass(frozen=True)
class Cost:
    tokens: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class LogEntry:
    """One logged operation. Its texts are looked up when it is read, so forgotten text never shows."""

    id: str
    action: Action
    subjects: tuple[str, ...]
    """The texts of the records that the operation made, changed or recalled."""
    cause: str
    """The user's message that led to the operation, or else `you`, `sleep` or `agent`."""
    cost: Cost
    created_at: datetime
    undone: bool


@dataclass(frozen=True)
class Topic:
    name: str
    category: Category
    mentions: int
    sentiment: float
    """The mean valence of the user's mentions of the topic, from -1 to 1."""
    context: str
    """The first of the user's sentences that mentions the topic."""


@dataclass(frozen=True)
class Theme:
    """Topics that are alike, from one episode or more."""

    name: str
    category: Category
    topics: tuple[tuple[str, Topic], ...]
    """Pairs of an episode's id and a topic, newest episode first."""


@dataclass(frozen=True)
class Relation:
    subject: str | None
    """The id of the entity whose relative or place this is, or None if it is the user's."""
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
    """What the entity is to others, such as the user's sister or Anna's husband."""
    strength: float
    """How prominent the entity is, from 0 to 1. It rises with each message that mentions the entity."""
    episodes: tuple[str, ...]
    """The ids of the episodes that mention the entity, newest first."""
    closeness: Closeness | None
    stage: Stage | None
