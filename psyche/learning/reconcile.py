"""Fitting a new fact in among the old ones."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from datetime import datetime

from psyche.learning import link_entities
from psyche.mnemosyne.english import aspects
from psyche.mnemosyne.english.comparison import Bearing, compare
from psyche.mnemosyne.english.evidence import LONGEST_SENTENCE
from psyche.mnemosyne.facts import claim as weights
from psyche.mnemosyne.facts.claim import Claim
from psyche.mnemosyne.store.operation_log import BY_THE_USER
from psyche.mnemosyne.store.store import Store
from psyche.types.knowledge import Change, Cost
from psyche.types.messages import Memory

_NEAREST = 12


@dataclass(frozen=True)
class Neighbour:
    fact: Memory
    bearing: Bearing
    """That of the claim on the fact."""
    merged: str = ""
    """For a complement: the two as one sentence."""


def neighbours(store: Store, claim: Claim) -> list[Neighbour]:
    """The facts that are nearest to it, as the rules compare them."""
    if len(claim.text) > LONGEST_SENTENCE:
        return []
    touched = [*(answer.aspect for answer in aspects.answers(claim.text)), *aspects.ended(claim.text)]
    rivals = (id_ for aspect in touched for id_ in store.facts.about(aspect))
    facts = store.memories.get([*rivals, *store.facts.sharing_words(claim.text, _NEAREST)]).values()
    return [
        Neighbour(fact, _bearing(claim, fact))
        for fact in facts
        if fact.belief and len(fact.text) <= LONGEST_SENTENCE
    ]


def reconcile(
    store: Store, claim: Claim, near: Sequence[Neighbour], now: datetime, cost: Cost | None = None
) -> str:
    """Makes the change and logs it. Returns the id of the fact that now says what the claim does."""
    with store.transaction():
        change, fact_ids = _known(store, claim, near) or _stored(store, claim, near)
        cause, quote = astuple(claim.receipt) if claim.receipt else (BY_THE_USER, claim.text)
        store.operation_log.record(change, fact_ids, cause, now, cost)
        if len(claim.text) <= LONGEST_SENTENCE:
            link_entities.link_entities(
                store.entities, claim.text, quote, None if change == "skip" else fact_ids[0], cause
            )
    return fact_ids[0]


def _bearing(claim: Claim, fact: Memory) -> Bearing:
    bearing = compare(fact.text, claim.text, claim.context if fact.created_at <= claim.said_at else "")
    if bearing in ("unrelated", "unclear") and fact.created_at > claim.said_at:  # An import, read late.
        said = " ".join(receipt.quote for receipt in fact.receipts) or fact.text
        return "contradiction" if compare(claim.text, fact.text, said) == "contradiction" else "unrelated"
    return bearing


def _known(store: Store, claim: Claim, near: Sequence[Neighbour]) -> tuple[Change, list[str]] | None:
    """What the user writes is always kept. What they have rejected is never learned again."""
    for one in near if claim.receipt else ():
        assert one.fact.belief is not None
        if one.bearing == "same" and one.fact.belief.status != "superseded":
            store.facts.support(one.fact.id, claim.receipt, weights.REPEATED)
            return "skip", [one.fact.id]
    lesser = (one.fact.id for one in _held(near) if one.bearing == "lesser" and claim.receipt)
    return next((("skip", [fact_id]) for fact_id in lesser), None)


def _stored(store: Store, claim: Claim, near: Sequence[Neighbour]) -> tuple[Change, list[str]]:
    held = _held(near)
    clashes = [one for one in held if one.bearing in ("contradiction", "unclear")]
    if later := next((one.fact for one in clashes if one.fact.created_at > claim.said_at), None):
        store.facts.replace(fact_id := store.facts.add(claim), later.id, weights.CONTRADICTED)
        return "add", [fact_id, later.id]

    doubted = [
        one.fact.id for one in clashes if one.bearing == "unclear" or not _may_overrule(claim, one.fact)
    ]
    ousted = [one.fact.id for one in clashes if one.fact.id not in doubted]
    open_to_change = [one for one in held if _may_overrule(claim, one.fact)]
    absorbed = [one.fact.id for one in open_to_change if one.bearing in ("fuller", "same")]
    if merger := next((one for one in open_to_change if one.merged), None):
        claim, absorbed = replace(claim, text=merger.merged), [*absorbed, merger.fact.id]

    fact_id = store.facts.add(claim.moved(weights.CONTESTED) if clashes and claim.receipt else claim)
    for old_id in absorbed:
        store.facts.absorb(fact_id, old_id)
    for old_id in ousted:
        store.facts.replace(old_id, fact_id, weights.CONTRADICTED)
    for old_id in doubted:
        store.facts.replace(old_id, fact_id, weights.DOUBTED, unclear=True)
    outcomes: dict[Change, object] = {
        "supersede": ousted,
        "doubt": doubted,
        "merge": merger,
        "update": absorbed,
    }
    change: Change = next((name for name, happened in outcomes.items() if happened), "add")
    return change, [fact_id, *ousted, *doubted, *absorbed]


def _held(near: Sequence[Neighbour]) -> list[Neighbour]:
    return [one for one in near if one.fact.belief and one.fact.belief.held]


def _may_overrule(claim: Claim, fact: Memory) -> bool:
    return claim.author == "user" or (fact.belief is not None and fact.belief.author != "user")
