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
"""For each tier, the salience that a memory must exceed to be in it."""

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
      | (been|started|i['’]?m)\ cutting(?=\ again|[.!]|$) | i\ self.?harm
      | i\b.{0,30}\b(suicidal|self.?harm(ed|ing)|overdos(ed|ing)|to\ (self.?harm|overdose)|an\ overdose)
      | i\b.{0,30}\b(whole\ bottle\ of\ (\w+\ )?pills|all\ (the\ |my\ )?pills(?=[.!]|$))
      | (my|(commit|attempt|consider|contemplat)\w*|(think\w*|thoughts?)\ (of|about))\ suicide )\b""",
    re.IGNORECASE | re.VERBOSE,
)
"""Phrases that state self-harm outright. A word such as "suicide" or "pills" is not enough, since it may be
a film's title or a prescription. To catch another wording, add examples to `scripts/care_training.tsv`.
"""
_PIECE_CHARACTERS = 20_000
_STEADY_WITHIN = 0.22
_STRONG_FROM = 0.5
_MOOD_WORDS = (  # A mild and a strong word for each octant, anticlockwise from positive valence.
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
    """Whether the text states self-harm in a set phrase.

    A long text is searched in overlapping pieces, since no other thread can run during one search.
    """
    starts = range(0, len(text), _PIECE_CHARACTERS)
    return any(_SELF_HARM.search(text, start, start + _PIECE_CHARACTERS + 200) for start in starts)


def tier(salience: float) -> Tier:
    return next(name for name, floor in TIERS.items() if salience > floor)


@dataclass(frozen=True)
class Appraisal:
    """The emotion read from a message. Valence runs from -1 to 1, and the other numbers from 0 to 1."""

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
        """Whether the emotion is strong and certain enough for Psyche to mention it."""
        return self.primary != "neutral" and abs(self.valence) >= 0.3 and self.confidence >= 0.3


@dataclass(frozen=True)
class Mood:
    """Psyche's own mood. Valence and arousal both run from -1 to 1."""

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
    """What last moved the mood, in words that never quote the user."""
    at: datetime


@dataclass(frozen=True)
class Week:
    """How the user's messages sounded during one week."""

    monday: date
    messages: int
    valence: float
    emotion: Emotion
    """The week's commonest emotion, not counting neutral."""


@dataclass(frozen=True)
class MoodReport:
    now: MoodPoint
    moves: tuple[MoodPoint, ...]
    """The latest changes of mood, oldest first."""
    course: tuple[MoodPoint, ...]
    """The mood sampled at even intervals, ending now."""
    weeks: tuple[Week, ...]
