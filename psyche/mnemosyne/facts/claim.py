"""A fact that is not yet stored, and how far each kind of evidence moves confidence, in log-odds."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Self

from psyche.dates.ageing import end_of_state
from psyche.mnemosyne.english.names import Sighting
from psyche.types.knowledge import Author, FactKind, Subject, Trust
from psyche.types.messages import DEFAULT_PERSONA, Memory, Receipt

LONGEST_FACT = 400
"""In characters. The user may write a longer one, but it is compared with no other."""

WRITTEN = 4.0
"""The weight of a fact that the user wrote directly, rather than one learned from a message."""
SAID = {Trust.WEAK: 1.0, Trust.CHECKED: 1.5, Trust.FULL: 2.0}
REPEATED = 1.0
CONTRADICTED = -4.0
DOUBTED = -1.5

_IMPORTANCE: dict[Subject | None, float] = {
    "wishes": 1.0,
    "health": 0.9,
    "name": 0.9,
    "home": 0.8,
    "work": 0.8,
    "people": 0.6,
}


@dataclass(frozen=True)
class Claim:
    text: str
    kind: FactKind
    said_at: datetime
    log_odds: float
    importance: float
    receipt: Receipt | None = None
    """The words that the claim comes from. None if the user, or an agent, wrote the fact directly."""
    persona: str = DEFAULT_PERSONA
    borrowed: tuple[Receipt, ...] = ()
    """Other messages that the claim's wording draws on, such as the one that says who "she" is."""
    author: Author = "psyche"
    tags: tuple[str, ...] = ()
    subject: Subject | None = None
    about: tuple[Sighting, ...] = ()
    trust: Trust = Trust.UNREAD
    ends_on: date | None = None
    """The last day of a passing state, such as an illness."""

    @classmethod
    def written(cls, text: str, now: datetime, persona: str = DEFAULT_PERSONA) -> Self:
        """Its kind and subject are found later, in sleep."""
        return cls(text, "fact", now, WRITTEN, importance=0.5, persona=persona, author="user")

    @classmethod
    def said(
        cls, text: str, quote: str, message: Memory, trust: Trust, kind: FactKind, subject: Subject | None
    ) -> Self:
        salience = message.appraisal.salience if message.appraisal else 0
        return cls(
            text=text,
            kind=kind,
            said_at=message.created_at,
            log_odds=SAID[trust] + (REPEATED if message.pinned else 0),
            importance=max(importance_of(subject), 0.9 if message.pinned else salience),
            receipt=Receipt(message.id, quote),
            persona=message.persona,
            subject=subject,
            trust=trust,
            ends_on=end_of_state(text, message.created_at),
        )


def importance_of(subject: Subject | None) -> float:
    return _IMPORTANCE.get(subject, 0.4)
