"""What the model's two memory tools do."""

import time
from dataclasses import dataclass

from psyche.core.mood_tracker import MoodTracker
from psyche.learning import reconcile
from psyche.learning.user_statements import UserStatements
from psyche.mind.personas import PersonaResolver
from psyche.mind.stores import Stores
from psyche.mnemosyne.english.support import implies
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.store import Store
from psyche.text import well_formed
from psyche.types.errors import InputError
from psyche.types.knowledge import Cost
from psyche.types.messages import Clock, Excerpt, Message

_MEMORIES = 5


@dataclass(frozen=True)
class MemoryTools:
    stores: Stores
    recall: Recall
    personas: PersonaResolver
    mood_tracker: MoodTracker
    clock: Clock

    async def recall_for_call(self, query: str, call_id: str) -> list[Excerpt]:
        store, began = self.stores.of_call(call_id), time.monotonic()
        question = _question(store, call_id)
        wanted = self.personas.for_episode(question.episode_id).recalls
        hits = await self.recall.search(well_formed(query), _MEMORIES, wanted=wanted)
        found = [hit.excerpt for hit in hits if hit.relevant]
        cost = Cost(seconds=time.monotonic() - began)
        store.operation_log.record(
            "recall", (excerpt.memory.id for excerpt in found), question.id, self.clock(), cost
        )
        return found

    async def remember_for_call(self, text: str, call_id: str) -> None:
        store = self.stores.lasting
        if not store.calls.message_of(call_id):
            raise InputError("Nothing is stored from a private conversation.")
        statements, text = UserStatements.of(store, _question(store, call_id).id), well_formed(text)
        claims = [claim for _, claim in statements.claims()]
        meant = [claim for claim in claims if implies(claim.text, text) or implies(text, claim.text)]
        if not meant:
            raise InputError(
                "Only what the user has just said of themselves can be noted. Use their own words."
            )
        for claim in meant:
            if not statements.has_yielded(claim):
                reconcile.reconcile(store, claim, reconcile.neighbours(store, claim), self.clock())
        self.mood_tracker.feel("insight", 0.5)


def _question(store: Store, call_id: str) -> Message:
    reply = store.messages.get(store.calls.message_of(call_id) or "")
    return store.messages.last_user_message(reply.episode_id, reply.position) or reply
