"""Fitting a new fact in among the old ones, once it has been compared with them."""

from collections.abc import Sequence
from datetime import datetime

from psyche.learning.compare import Neighbour
from psyche.mnemosyne.facts import claim as weights
from psyche.mnemosyne.facts.claim import Claim
from psyche.mnemosyne.store.operation_log import BY_THE_USER
from psyche.mnemosyne.store.store import Store
from psyche.types.knowledge import Change, Cost
from psyche.types.messages import Memory


def reconcile(
    store: Store, claim: Claim, nearby: Sequence[Neighbour], now: datetime, cost: Cost | None = None
) -> str:
    """Stores a claim or counts it as known, and logs which. Returns the id of the fact that now says it."""
    with store.transaction():
        if known := _saying_it_already(claim, nearby):
            _bear_out(store, known, claim)
            change: Change = "skip"
            fact_ids = [known.id]
        else:
            fact_id = store.facts.add(claim)
            change, others = take_place(store, fact_id, claim, nearby)
            fact_ids = [fact_id, *others]
        cause = claim.receipt.message_id if claim.receipt else BY_THE_USER
        store.operation_log.record(change, fact_ids, cause, now, cost)
        for sighting in claim.about if not known or _is_held(known) else ():
            store.entities.add(sighting, fact_ids[0], claim.receipt.quote if claim.receipt else claim.text)
    return fact_ids[0]


def take_place(
    store: Store, fact_id: str, claim: Claim, nearby: Sequence[Neighbour]
) -> tuple[Change, list[str]]:
    """Links a stored claim to its neighbours. Returns the change, and the other facts that it involved."""
    held = [neighbour for neighbour in nearby if _is_held(neighbour.fact)]
    for neighbour in held:
        if neighbour.fact.created_at > claim.said_at and neighbour.verdict in ("replaces", "doubts"):
            sure = neighbour.verdict == "replaces" and claim.author != "user"
            _outdate(store, fact_id, neighbour.fact.id, sure=sure)
            return "add", [neighbour.fact.id]

    changed: dict[Change, list[str]] = {"supersede": [], "doubt": [], "update": []}
    for neighbour in held:
        old, may_overrule = neighbour.fact, _may_overrule(claim, neighbour.fact)
        if old.created_at > claim.said_at:
            continue
        if neighbour.verdict in ("replaces", "doubts"):
            sure = neighbour.verdict == "replaces" and may_overrule
            _outdate(store, old.id, fact_id, sure=sure)
            changed["supersede" if sure else "doubt"].append(old.id)
        elif may_overrule and (neighbour.verdict == "refines" or _is_written_again(claim, neighbour)):
            store.facts.absorb(fact_id, old.id)
            changed["update"].append(old.id)
    change: Change = next((name for name, ids in changed.items() if ids), "add")
    return change, [id_ for ids in changed.values() for id_ in ids]


def _saying_it_already(claim: Claim, nearby: Sequence[Neighbour]) -> Memory | None:
    """The fact may be a rejected one, which is then not learned again. A written claim is always new."""
    for neighbour in nearby if claim.receipt else ():
        is_later = neighbour.fact.created_at > claim.said_at
        if neighbour.verdict == "same" or (is_later and neighbour.verdict == "refines"):
            return neighbour.fact
    return None


def _bear_out(store: Store, fact: Memory, claim: Claim) -> None:
    store.facts.support(fact.id, claim.receipt, weights.REPEATED)
    if claim.subject and fact.belief and fact.belief.author == "psyche":
        store.facts.describe(fact.id, claim.kind, claim.subject, claim.trust)


def _outdate(store: Store, old_id: str, new_id: str, *, sure: bool) -> None:
    store.facts.replace(old_id, new_id, weights.CONTRADICTED if sure else weights.DOUBTED, unclear=not sure)


def _is_written_again(claim: Claim, neighbour: Neighbour) -> bool:
    """Whether the user wrote what a fact says, and no less than it says."""
    return neighbour.verdict == "same" and len(claim.text) >= len(neighbour.fact.text.rstrip("."))


def _is_held(fact: Memory) -> bool:
    return fact.belief is not None and fact.belief.held


def _may_overrule(claim: Claim, fact: Memory) -> bool:
    return claim.author == "user" or (fact.belief is not None and fact.belief.author != "user")
