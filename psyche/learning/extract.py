"""What the model is asked about facts, and the shapes of its answers. Nothing here is believed yet."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, OnErrorOmit

from psyche.learning.background_model import BackgroundModel
from psyche.text import day, quoted
from psyche.types.knowledge import EntityKind, FactKind, Subject

Bearing = Literal["same", "refines", "replaces", "unrelated"]


class About(BaseModel):
    type: EntityKind
    relation: str
    name: str


class Proposal(BaseModel):
    quote: str
    fact: str
    lasts: bool
    kind: FactKind
    subject: Subject
    about: About | None = None
    until: str = ""


class ProposedEvent(BaseModel):
    quote: str
    what: str
    when: str
    change: Literal["new", "moved", "cancelled"]
    remind: bool = False


class Proposals(BaseModel):
    facts: list[OnErrorOmit[Proposal]]
    events: list[OnErrorOmit[ProposedEvent]] = []


class PlainFacts(BaseModel):
    facts: list[str]


class Comparison(BaseModel):
    bearing: Bearing


async def propose(
    model: BackgroundModel,
    lines: Sequence[str],
    said_at: datetime,
    earlier: Sequence[str] = (),
    known: Sequence[str] = (),
    planned: Sequence[str] = (),
) -> Proposals | None:
    """The facts and events that the model finds in some lines. None if it gave no usable answer."""
    background = [*(f"Known: {quoted(fact)}" for fact in known), *(f"Planned: {line}" for line in planned)]
    request = "\n".join(["READ", f"Date: {day(said_at)}", *background, *earlier, "Read:", *lines])
    return await model.ask("facts", request, Proposals)


async def propose_plainly(model: BackgroundModel, lines: Sequence[str]) -> list[str] | None:
    """The facts that the model finds in one message, with nothing else said of them."""
    answer = await model.ask("plain_facts", "\n".join(lines), PlainFacts)
    return list(dict.fromkeys(answer.facts)) if answer else None


async def compare(model: BackgroundModel, earlier: str, later: str, quote: str) -> Bearing:
    """How the later fact bears on the earlier. `quote` is the user's words for the later."""
    request = f"COMPARE\nEarlier: {quoted(earlier)}\nLater: {quoted(later)}\nIn their words: {quoted(quote)}"
    answer = await model.ask("facts", request, Comparison)
    return answer.bearing if answer else "unrelated"
