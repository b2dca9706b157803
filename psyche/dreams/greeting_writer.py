"""Having the model word greetings in sleep, so that none keeps the user waiting."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import islice

from pydantic import BaseModel

from psyche.dates.reading import phrases_in
from psyche.dates.recurrence import local
from psyche.dreams.openers import Opener, Openers
from psyche.learning import grounding
from psyche.learning.background_model import BackgroundModel
from psyche.mnemosyne.store.store import Store
from psyche.personas import Persona
from psyche.text import quoted, well_formed

_MORNING = time(6)
_OPENERS_A_DAY = 2
_LONGEST = 200
_SPEAKS_AS_THE_USER = re.compile(r"(?i)\b(my|mine|our)\b")


class Worded(BaseModel):
    greeting: str


def key_for(opener: Opener, persona: Persona) -> str:
    return hashlib.sha256(_request(opener, persona).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class GreetingWriter:
    store: Store
    model: BackgroundModel

    def next_unworded(self, persona: Persona, now: datetime) -> Opener | None:
        """Of what would be raised if the user came back now, or on either of the next two mornings."""
        today = now.astimezone().date()
        for moment in (now, *(local(today + timedelta(days), _MORNING) for days in (1, 2))):
            for opener in islice(Openers(self.store, persona.recalls, moment).in_order(), _OPENERS_A_DAY):
                if (
                    opener.brief
                    and self.store.greetings.get(opener.source_ids[0], key_for(opener, persona)) is None
                ):
                    return opener
        return None

    async def write(self, opener: Opener, persona: Persona, now: datetime) -> None:
        answer = await self.model.ask("greeting", _request(opener, persona), Worded)
        text = " ".join(well_formed(answer.greeting).split()) if answer else ""
        self.save(opener, persona, text if _keeps_to(opener.brief, text, now) else "")

    def save(self, opener: Opener, persona: Persona, text: str) -> None:
        """With no text, the template will stand."""
        self.store.greetings.save(opener.source_ids[0], key_for(opener, persona), text)


def _request(opener: Opener, persona: Persona) -> str:
    return f"Your manner: {quoted(persona.voice)}\n{opener.brief}"


def _keeps_to(brief: str, text: str, now: datetime) -> bool:
    """Whether a greeting is about its brief, and adds no name, number or day, which might not hold later."""
    days = (text[phrase.span.start : phrase.span.stop] for phrase in phrases_in(text, now))
    return (
        0 < len(text) <= _LONGEST
        and grounding.has_names_and_numbers(brief, text)
        and grounding.share_said(brief.partition(": ")[2], text) > 0
        and not _SPEAKS_AS_THE_USER.search(text)
        and all(grounding.share_said(words, brief) == 1 or words.lower() in brief.lower() for words in days)
    )
