"""Reading the user's messages for facts and events: extract, verify, compare and reconcile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from psyche.dates.wording import when_in_words
from psyche.learning import extract, grounding, own_words, reconcile, verify
from psyche.learning.background_model import BackgroundModel
from psyche.learning.batch import Batch
from psyche.learning.checker.checker import Checker
from psyche.learning.compare import Comparer
from psyche.learning.events import EventRecorder
from psyche.learning.mentions import record_mentions
from psyche.learning.typed_message import TypedMessage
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
_KNOWN_FACTS, _PLANNED_ENTRIES = 5, 6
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
        proposals = await self._propose(batch) if batch.messages and trust == Trust.FULL else None
        claims = await self._claims_in(batch, trust, proposals) if batch.messages else []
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
                    self._record_events(batch, message, proposals.events if proposals else None)
            store.facts.end_passing_states(self.clock().astimezone().date())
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

    async def _claims_in(
        self, batch: Batch, trust: Trust, proposals: extract.Proposals | None
    ) -> list[Claim]:
        """The user's own sentences stand as the facts wherever a lesser model found none.

        They do so for a fully trusted model only if it gave no usable answer.
        """
        if proposals:
            verifier = verify.Verifier(self.checker, batch, await self._known(batch))
            verified = [await verifier.claim_for(proposal) for proposal in proposals.facts]
            return sorted(filter(None, verified), key=lambda claim: claim.said_at)
        claims = list(filter(None, await self._read_plainly(batch))) if trust == Trust.CHECKED else []
        used = [claim.receipt for claim in claims]
        own = await own_words.claims_in(batch, self.checker)
        return [*claims, *(replace(claim, trust=trust) for claim in own if claim.receipt not in used)]

    async def _propose(self, batch: Batch) -> extract.Proposals | None:
        said_at = batch.messages[0].memory.created_at
        planned = self.store.agenda.upcoming(said_at.astimezone().date())[:_PLANNED_ENTRIES]
        return await extract.propose(
            self.model,
            [batch.line(turn) for turn in batch.shown()],
            said_at,
            earlier=[batch.line(turn) for turn in batch.context()],
            known=[fact.text for fact in await self._known(batch)],
            planned=[f"{quoted(entry.text)} on {when_in_words(entry.when)}" for entry in planned],
        )

    def _record_events(
        self, batch: Batch, message: TypedMessage, proposed: Sequence[extract.ProposedEvent] | None
    ) -> None:
        """With no model's answer, code reads whatever it has not read already, such as an import."""
        recorder = EventRecorder(self.store, batch, message, self.clock())
        if proposed is None:
            recorder.record_plain()
        for entry_id in filter(None, map(recorder.record_proposed, proposed or ())):
            self.store.operation_log.record("plan", [entry_id], message.memory.id, self.clock())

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
        lines = [f"User: {quoted(opening)}"]
        answer = await extract.propose(self.model, lines, fact.created_at) if trust == Trust.FULL else None
        if answer and (proposals := answer.facts):
            about = {
                one: None for proposal in proposals for one in verify.sightings(proposal, opening, opening)
            }
            return replace(claim, kind=proposals[0].kind, subject=proposals[0].subject, about=tuple(about))
        (rating,) = await self.checker.rate([opening])
        return replace(
            claim, subject=rating.subject if rating.is_english else "other", about=tuple(relatives(opening))
        )
