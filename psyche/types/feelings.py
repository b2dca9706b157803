"""What is read from a message, and Psyche's own mood, as plain values."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

Emotion = Literal[
    "stress", "joy", "sadness", "anxiety", "hope", "anger", "contentment", "determination", "neutral"
]
Tier = Literal["critical", "high", "medium", "low"]
MoodEvent = Literal["success", "failure", "frustration", "novelty", "insight", "idle", "dream"]

TIERS: dict[Tier, float] = {"critical": 0.75, "high": 0.55, "medium": 0.35, "low": -1}
"""The salience that each is above."""

ADJECTIVES: dict[Emotion, str] = {
    "stress": "stressed",
    "joy": "happy",
    "sadness": "sad",
    "anxiety": "anxious",
    "hope": "hopeful",
    "anger": "angry",
    "contentment": "content",
    "determination": "determined",
    "neutral": "neutral",
}

_SELF_HARM = re.compile(
    r"""\b( (kill|harm|hang|killing|harming|hanging|hurting|cutting|to\ hurt|to\ cut)\ myself
      | (end|take|ending|taking)\ my\ (own\ )?life | end(ing)?\ it\ all | better\ off\ (dead|without\ me)
      | (want\ to|wanna)\ (die|be\ dead) | wish\ i\ (was|were)\ dead | no\ reason\ to\ live
      | (don['’]?t|do\ not)\ want\ to\ (live|be\ (alive|here)|wake\ up)(?=\ any\ ?more|\ again|[.!,]|$)
      | i\b.{0,30}\b(suicid(e|al)|self.?harm\w*|overdos\w+|(all|whole\ bottle\ of)\ (the\ |my\ )?pills)
      | (been|started|i['’]?m)\ cutting(?=\ again|[.!]|$) )""",
    re.IGNORECASE | re.VERBOSE,
)
"""A needless kindness costs little, so this errs that way."""
_PIECE_CHARACTERS = 20_000
_STEADY_WITHIN = 0.22
_STRONG_FROM = 0.5
_MOOD_WORDS = (  # Mild and strong, anticlockwise from pure valence.
    ("pleased", "cheerful"),
    ("lively", "excited"),
    ("curious", "alert"),
    ("uneasy", "tense"),
    ("subdued", "low"),
    ("flat", "weary"),
    ("quiet", "drowsy"),
    ("warm", "serene"),
)


def speaks_of_self_harm(text: str) -> bool:
    """Searches a long text in overlapping pieces, since no other thread can run during one search."""
    starts = range(0, len(text), _PIECE_CHARACTERS)
    return any(_SELF_HARM.search(text, start, start + _PIECE_CHARACTERS + 200) for start in starts)


def tier(salience: float) -> Tier:
    return next(name for name, floor in TIERS.items() if salience > floor)


@dataclass(frozen=True)
class Appraisal:
    """Valence runs from -1 to 1, and the other numbers from 0 to 1."""

    valence: float
    arousal: float
    dominance: float
    novelty: float
    self_relevance: float
    primary: Emotion
    secondary: Emotion
    confidence: float

    @property
    def salience(self) -> float:
        intensity = 0.25 * self.arousal + 0.15 * abs(self.valence) + 0.1 * self.dominance
        return round(0.3 * self.self_relevance + 0.2 * self.novelty + intensity, 3)

    @property
    def tier(self) -> Tier:
        return tier(self.salience)

    @property
    def charged(self) -> bool:
        """Strong and sure enough to be spoken of."""
        return self.primary != "neutral" and abs(self.valence) >= 0.3 and self.confidence >= 0.3


@dataclass(frozen=True)
class Mood:
    """Both run from -1 to 1."""

    valence: float
    arousal: float

    @property
    def strength(self) -> float:
        return math.hypot(self.valence, self.arousal)

    @property
    def word(self) -> str:
        if self.strength < _STEADY_WITHIN:
            return "steady"
        octant = round(math.atan2(self.arousal, self.valence) / (math.pi / 4)) % 8
        mild, strong = _MOOD_WORDS[octant]
        return strong if self.strength >= _STRONG_FROM else mild


@dataclass(frozen=True)
class MoodPoint:
    mood: Mood
    cause: str
    """What last moved it. It never quotes the user."""
    at: datetime


@dataclass(frozen=True)
class Week:
    """How the user sounded."""

    monday: date
    messages: int
    valence: float
    emotion: Emotion
    """The commonest, other than neutral."""


@dataclass(frozen=True)
class MoodReport:
    now: MoodPoint
    moves: tuple[MoodPoint, ...]
    """The latest, oldest first."""
    course: tuple[MoodPoint, ...]
    """At even steps up to now."""
    weeks: tuple[Week, ...]
