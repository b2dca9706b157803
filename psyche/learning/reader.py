"""Reading the user's messages for facts: extract, verify, compare and reconcile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from psyche.learning import extract, grounding, own_words, reconcile, verify
from psyche.learning.background_model import BackgroundModel
from psyche.learning.batch import Batch
from psyche.learning.checker.checker import Checker
from psyche.learning.compare import Comparer
from psyche.learning.mentions import record_mentions
from psyche.mnemosyne.english.names import relatives
from psyche.mnemosyne.facts.claim import LONGEST_FACT, Claim
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.operation_log import BY_THE_USER
from psyche.mnemosyne.store.store import Store
from psyche.text import quoted
from psyche.types.knowledge import Trust
from psyche.types.messages import Clock, Memory, MemoryFilter

BATCH_SIZES = {Trust.WEAK: 8, Trust.CHECKED: 1, Trust.FULL: 4}
"""How many messages are read at a time. A model that is only checked overlooks all but one."""

_BATCH_CHARACTERS = 2000
_KNOWN_FACTS = 5
_SETTLED_SHARE = 0.5


@dataclass(frozen=True)
class FactReader:
    store: Store
    recall: Recall
    model: BackgroundModel
    checker: Checker
    clock: Clock

    async def read(self, message_ids: Sequence[str], trust: Trust) -> None:
        """Reads as many of these messages as make a batch. Reading one again adds nothing twice."""
        store, message_ids = self.store, self._within_a_batch(message_ids)
        batch = Batch.of(store, message_ids)
        claims = await self._claims_in(batch, trust) if batch.messages else []
        for claim in claims:
            if self._is_settled(claim):
                continue
            neighbours = await Comparer(store, self.model, self.checker, trust).neighbours(claim)
            if not store.memories.all_exist(turn.memory.id for turn in batch.turns):
                return  # A message was taken back while the model worked. The rest stay unread.
            reconcile.reconcile(store, claim, neighbours, self.clock(), self.model.take_cost())
        with store.transaction():
            store.facts.retire(message_ids, below=trust)
            for message in batch.messages:
                if store.memories.all_exist([message.memory.id]):
                    record_mentions(store.entities, message)
            store.backlog.mark_read(message_ids, trust)

    async def describe(self, fact_id: str, trust: Trust) -> None:
        """Finds the kind, subject and people of one of the user's own facts, and compares it with others."""
        store = self.store
        fact = store.memories.get([fact_id])[fact_id]
        assert fact.belief is not None
        claim = await self._described(fact, trust)
        written = fact.belief.author == "user"
        comparer = Comparer(store, self.model, self.checker, trust)
        neighbours = await comparer.neighbours(claim, itself=fact_id) if written else []
        with store.transaction():
            store.facts.describe(fact_id, claim.kind, claim.subject or "other", trust)
            change, others = reconcile.take_place(store, fact_id, claim, neighbours)
            if change != "add":
                cost = self.model.take_cost()
                store.operation_log.record(change, [fact_id, *others], BY_THE_USER, self.clock(), cost)
            for sighting in claim.about:
                store.entities.add(sighting, fact_id, fact.text)

    def _within_a_batch(self, message_ids: Sequence[str]) -> Sequence[str]:
        size = 0
        for count, message_id in enumerate(message_ids):
            size += len(self.store.messages.get(message_id).content)
            if count and size > _BATCH_CHARACTERS:
                return message_ids[:count]
        return message_ids

    async def _claims_in(self, batch: Batch, trust: Trust) -> list[Claim]:
        """The user's own sentences stand as the facts wherever a lesser model found none.

        They do so for a fully trusted model only if it gave no usable answer.
        """
        if trust == Trust.FULL and (answered := await self._read_fully(batch)) is not None:
            return sorted(filter(None, answered), key=lambda claim: claim.said_at)
        claims = list(filter(None, await self._read_plainly(batch))) if trust == Trust.CHECKED else []
        used = [claim.receipt for claim in claims]
        own = await own_words.claims_in(batch, self.checker)
        return [*claims, *(replace(claim, trust=trust) for claim in own if claim.receipt not in used)]

    async def _read_fully(self, batch: Batch) -> Sequence[Claim | None] | None:
        known = await self._known(batch)
        proposals = await extract.propose(
            self.model,
            [batch.line(turn) for turn in batch.shown()],
            batch.messages[0].memory.created_at,
            earlier=[batch.line(turn) for turn in batch.context()],
            known=[fact.text for fact in known],
        )
        verifier = verify.Verifier(self.checker, batch, known)
        return None if proposals is None else [await verifier.claim_for(one) for one in proposals]

    async def _read_plainly(self, batch: Batch) -> Sequence[Claim | None]:
        (message,) = batch.messages
        question = batch.question_before(message)
        lines = [f"Psyche: {quoted(question)}"] if question else []
        facts = await extract.propose_plainly(self.model, [*lines, batch.line(message)])
        verifier = verify.Verifier(self.checker, batch, known=())
        return [await verifier.claim_for_plain(fact) for fact in facts or ()]

    async def _known(self, batch: Batch) -> list[Memory]:
        """The held facts that are nearest to the messages, of those that were known before them."""
        text = " ".join(message.text for message in batch.messages)
        wanted = MemoryFilter("fact", before=batch.messages[0].memory.created_at)
        facts = (
            hit.excerpt.memory for hit in await self.recall.search(text, 3 * _KNOWN_FACTS, wanted=wanted)
        )
        return [
            fact
            for fact in facts
            if fact.belief
            and fact.belief.held
            and fact.belief.author != "agent"
            and len(fact.text) <= LONGEST_FACT
        ][:_KNOWN_FACTS]

    def _is_settled(self, claim: Claim) -> bool:
        """Whether the user has had their say on an earlier fact from these words."""
        assert claim.receipt is not None
        return any(
            grounding.share_said(claim.receipt.quote, quote) > _SETTLED_SHARE
            for quote in self.store.facts.settled_quotes(claim.receipt.message_id)
        )

    async def _described(self, fact: Memory, trust: Trust) -> Claim:
        assert fact.belief is not None
        opening = fact.text[:LONGEST_FACT]
        claim = replace(Claim.written(fact.text, fact.created_at), kind=fact.belief.kind)
        if trust == Trust.FULL and (
            proposals := await extract.propose(self.model, [f"User: {quoted(opening)}"], fact.created_at)
        ):
            about = {
                one: None for proposal in proposals for one in verify.sightings(proposal, opening, opening)
            }
            return replace(claim, kind=proposals[0].kind, subject=proposals[0].subject, about=tuple(about))
        (rating,) = await self.checker.rate([opening])
        return replace(
            claim, subject=rating.subject if rating.is_english else "other", about=tuple(relatives(opening))
        )
