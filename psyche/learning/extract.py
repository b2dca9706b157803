"""Reading one of the user's messages for facts."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import get_args

from psyche.learning import link_entities, reconcile
from psyche.learning.background_model import BackgroundModel
from psyche.learning.reconcile import Neighbour
from psyche.learning.user_statements import UserStatements
from psyche.mnemosyne.english import comparison, cues
from psyche.mnemosyne.english.support import is_fair_rewording
from psyche.mnemosyne.facts.claim import SECOND_GUESSED, Claim
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.store import Store
from psyche.text import quoted
from psyche.types.knowledge import FactKind
from psyche.types.messages import Clock, Memory, MemoryFilter

_MAX_CLAUSES = 30
_SECOND_OPINIONS = 2
_KINDS: dict[str, FactKind] = {kind: kind for kind in get_args(FactKind)}


@dataclass(frozen=True)
class FactExtractor:
    store: Store
    recall: Recall
    model: BackgroundModel
    clock: Clock

    async def read(self, message_id: str) -> None:
        """Learns the facts in a message, committing each as it is found. Rereading adds nothing twice."""
        store, statements = self.store, UserStatements.of(self.store, message_id)
        for clause, claim in islice(statements.claims(), _MAX_CLAUSES):
            if statements.has_yielded(claim):
                continue
            lasting = cues.is_lasting(clause.text, store.entities.names())
            worded = await self._reword_or_drop(claim, lasting=lasting)
            neighbours = await self._compare_with_facts(worded) if worded else []
            if not store.memories.all_exist([message_id]):
                return  # The message was taken back while the model worked.
            if worded:
                reconcile.reconcile(store, worded, neighbours, self.clock(), self.model.take_cost())
            else:
                link_entities.link_entities(store.entities, clause.text, clause.quote, None, message_id)
        link_entities.record_mentions(store.entities, message_id, statements.statements)

    async def _reword_or_drop(self, claim: Claim, *, lasting: bool) -> Claim | None:
        """The claim as it should be stored, or None if it is not a lasting fact.

        Any model may shorten the user's sentence. Only a trusted model has a say in whether to keep it.
        """
        if not (lasting or cues.may_last(claim.text)):
            return None
        trusted = await self.model.trusted("fact")
        if not (lasting or trusted):
            return None
        kind, _, text = (await self.model.ask("fact", quoted(claim.text))).partition(": ")
        if kind not in _KINDS:
            return (claim.moved(SECOND_GUESSED) if trusted else claim) if lasting else None
        if is_fair_rewording(claim.text, text):
            claim = replace(claim, text=text)
        if trusted and claim.kind == "fact":
            claim = replace(claim, kind=_KINDS[kind])
        return claim if lasting else claim.moved(SECOND_GUESSED)

    async def _compare_with_facts(self, claim: Claim) -> list[Neighbour]:
        """How the claim bears on stored facts. If the rules find no link, a trusted model is asked."""
        neighbours = reconcile.neighbours(self.store, claim)
        if any(neighbour.bearing != "unrelated" for neighbour in neighbours):
            return neighbours
        hits = await self.recall.search(claim.text, _SECOND_OPINIONS, wanted=MemoryFilter("fact"))
        facts = [hit.excerpt.memory for hit in hits if hit.relevant and not hit.excerpt.annotation]
        facts = [fact for fact in facts if comparison.share_an_owner(fact.text, claim.text)]
        if not (facts and await self.model.trusted("comparison")):
            return neighbours
        return [await self._second_opinion(claim, fact) for fact in facts]

    async def _second_opinion(self, claim: Claim, fact: Memory) -> Neighbour:
        """Asks the model how a claim bears on a fact.

        Its answer never raises confidence in the fact, and a conflict replaces the fact only if the user's
        words also signal a change.
        """
        old, new = quoted(fact.text), quoted(claim.text)
        match await self.model.ask("comparison", f"Earlier: {old}\nLater: {new}"):
            case "same" if comparison.could_be_the_same(fact.text, claim.text):
                return Neighbour(fact, "lesser")
            case "conflicts" if fact.created_at <= claim.said_at:
                return Neighbour(fact, "contradiction" if cues.signals_change(claim.text) else "unclear")
            case "adds":
                merged = await self.model.ask("merger", f"{old}\n{new}")
                if comparison.is_fair_merger(fact.text, claim.text, merged):
                    return Neighbour(fact, "complement", merged)
        return Neighbour(fact, "unrelated")
