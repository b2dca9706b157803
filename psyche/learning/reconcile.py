"""Fitting a new fact in among the old ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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

_KEYWORD_MATCHES = 12


@dataclass(frozen=True)
class Neighbour:
    fact: Memory
    bearing: Bearing
    """How the new claim relates to the stored fact."""
    merged: str = ""
    """If the bearing is `complement`: the claim and the fact as one sentence."""


def neighbours(store: Store, claim: Claim) -> list[Neighbour]:
    """The stored facts that share an aspect or keywords with the claim, each compared with it by rule."""
    if len(claim.text) > LONGEST_SENTENCE:
        return []
    affected_aspects = [
        *(answer.aspect for answer in aspects.answers(claim.text)),
        *aspects.ended(claim.text),
    ]
    same_aspect_ids = (id_ for aspect in affected_aspects for id_ in store.facts.about(aspect))
    same_word_ids = store.facts.sharing_words(claim.text, _KEYWORD_MATCHES)
    facts = store.memories.get([*same_aspect_ids, *same_word_ids]).values()
    return [
        Neighbour(fact, _bearing(claim, fact))
        for fact in facts
        if fact.belief and len(fact.text) <= LONGEST_SENTENCE
    ]


def reconcile(
    store: Store, claim: Claim, nearby: Sequence[Neighbour], now: datetime, cost: Cost | None = None
) -> str:
    """Stores a claim or counts it as known, and logs which. Returns the id of the fact that now says it."""
    with store.transaction():
        change, fact_ids = _skip_if_known(store, claim, nearby) or _store_claim(store, claim, nearby)
        if claim.receipt:
            cause, quote = claim.receipt.message_id, claim.receipt.quote
        else:
            cause, quote = BY_THE_USER, claim.text
        store.operation_log.record(change, fact_ids, cause, now, cost)
        if len(claim.text) <= LONGEST_SENTENCE:
            link_entities.link_entities(
                store.entities, claim.text, quote, None if change == "skip" else fact_ids[0], cause
            )
    return fact_ids[0]


def _bearing(claim: Claim, fact: Memory) -> Bearing:
    bearing = compare(fact.text, claim.text, claim.context if fact.created_at <= claim.said_at else "")
    if bearing in ("unrelated", "unclear") and fact.created_at > claim.said_at:  # The claim is older.
        quotes = " ".join(receipt.quote for receipt in fact.receipts) or fact.text
        return "contradiction" if compare(claim.text, fact.text, quotes) == "contradiction" else "unrelated"
    return bearing


def _skip_if_known(
    store: Store, claim: Claim, nearby: Sequence[Neighbour]
) -> tuple[Change, list[str]] | None:
    """A `skip` change if a stored fact already says what the claim does, and otherwise None.

    A fact that the user wrote directly is never skipped. A claim that matches a rejected fact is skipped, so
    that the fact is not learned again.
    """
    for neighbour in nearby if claim.receipt else ():
        assert neighbour.fact.belief is not None
        if neighbour.bearing == "same" and neighbour.fact.belief.status != "superseded":
            store.facts.support(neighbour.fact.id, claim.receipt, weights.REPEATED)
            return "skip", [neighbour.fact.id]
    lesser = (
        neighbour.fact.id for neighbour in _held(nearby) if neighbour.bearing == "lesser" and claim.receipt
    )
    return next((("skip", [fact_id]) for fact_id in lesser), None)


def _store_claim(store: Store, claim: Claim, nearby: Sequence[Neighbour]) -> tuple[Change, list[str]]:
    held = _held(nearby)
    clashes = [neighbour for neighbour in held if neighbour.bearing in ("contradiction", "unclear")]
    if later := next(
        (neighbour.fact for neighbour in clashes if neighbour.fact.created_at > claim.said_at), None
    ):
        store.facts.replace(fact_id := store.facts.add(claim), later.id, weights.CONTRADICTED)
        return "add", [fact_id, later.id]

    doubted = [
        neighbour.fact.id
        for neighbour in clashes
        if neighbour.bearing == "unclear" or not _may_overrule(claim, neighbour.fact)
    ]
    superseded = [neighbour.fact.id for neighbour in clashes if neighbour.fact.id not in doubted]
    open_to_change = [neighbour for neighbour in held if _may_overrule(claim, neighbour.fact)]
    absorbed = [neighbour.fact.id for neighbour in open_to_change if neighbour.bearing in ("fuller", "same")]
    if merger := next((neighbour for neighbour in open_to_change if neighbour.merged), None):
        claim, absorbed = replace(claim, text=merger.merged), [*absorbed, merger.fact.id]

    fact_id = store.facts.add(claim.moved(weights.CONTESTED) if clashes and claim.receipt else claim)
    for old_id in absorbed:
        store.facts.absorb(fact_id, old_id)
    for old_id in superseded:
        store.facts.replace(old_id, fact_id, weights.CONTRADICTED)
    for old_id in doubted:
        store.facts.replace(old_id, fact_id, weights.DOUBTED, unclear=True)
    outcomes: dict[Change, object] = {
        "supersede": superseded,
        "doubt": doubted,
        "merge": merger,
        "update": absorbed,
    }
    change: Change = next((name for name, happened in outcomes.items() if happened), "add")
    return change, [fact_id, *superseded, *doubted, *absorbed]


def _held(nearby: Sequence[Neighbour]) -> list[Neighbour]:
    return [neighbour for neighbour in nearby if neighbour.fact.belief and neighbour.fact.belief.held]


def _may_overrule(claim: Claim, fact: Memory) -> bool:
    return claim.author == "user" or (fact.belief is not None and fact.belief.author != "user")
