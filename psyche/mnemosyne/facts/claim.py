"""A fact that is not yet stored, and how far each kind of evidence moves confidence, in log-odds."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from psyche.mnemosyne.english import aspects, cues, subjects
from psyche.mnemosyne.english.claims import Clause
from psyche.mnemosyne.english.evidence import LONGEST_SENTENCE
from psyche.types.knowledge import Author, FactKind
from psyche.types.messages import DEFAULT_PERSONA, Memory, Receipt

WRITTEN = 4.0
"""The weight of a fact that the user wrote directly, rather than one learned from a message."""
SAID = 2.0
REPEATED = 1.0
SECOND_GUESSED = -1.0
"""Added when the rules and a trusted model disagree on whether a claim is lasting."""
HEDGED = -1.3
UNMARKED = -1.2
"""Added when a claim's wording does not show whether it is lasting."""
CONTESTED = -0.8
"""Added to a new fact that contradicts an earlier one."""
CONTRADICTED = -4.0
DOUBTED = -1.5

_HEDGE = re.compile(
    r"\b(probably|possibly|I guess|I suppose|not sure|sort of|kind of|kinda)\b", re.IGNORECASE
)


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
    lead: Receipt | None = None
    """The earlier words that say who a pronoun in the receipt refers to."""
    context: str = ""
    """The whole message that the claim comes from, which may show that it is a correction."""
    author: Author = "psyche"
    tags: tuple[str, ...] = ()

    @classmethod
    def written(cls, text: str, now: datetime, persona: str = DEFAULT_PERSONA) -> Self:
        opening = text[:LONGEST_SENTENCE]
        return cls(
            text=text,
            kind=cues.kind_of(opening),
            said_at=now,
            log_odds=WRITTEN,
            importance=_importance(opening, 0.5),
            persona=persona,
            context=opening,
            author="user",
        )

    @classmethod
    def said(cls, clause: Clause, message: Memory, previous_id: str = "") -> Self:
        salience = message.appraisal.salience if message.appraisal else 0
        settled = message.pinned or cues.sounds_settled(clause.text) or aspects.answers(clause.text)
        log_odds = SAID
        if not settled:
            log_odds += UNMARKED
        if message.pinned:
            log_odds += REPEATED
        if _HEDGE.search(clause.quote):
            log_odds += HEDGED
        return cls(
            text=clause.text,
            kind=cues.kind_of(clause.text),
            said_at=message.created_at,
            log_odds=log_odds,
            importance=_importance(clause.text, 0.9 if message.pinned else max(0.4, salience)),
            receipt=Receipt(message.id, clause.quote),
            persona=message.persona,
            lead=Receipt(previous_id, clause.lead) if clause.lead else None,
            context=message.text,
        )

    def moved(self, log_odds: float) -> Self:
        return replace(self, log_odds=self.log_odds + log_odds)


def _importance(text: str, minimum: float) -> float:
    if cues.is_about_replies(text):
        return 1.0
    essential = aspects.key(text) or subjects.category_of(text) == "health"
    return max(minimum, 0.8 if essential else 0.6 if subjects.category_of(text) == "relationship" else 0)
