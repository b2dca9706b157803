"""The mind's side of tool calls: storing their results, and running the two memory tools."""

import time
from dataclasses import dataclass, replace

from psyche.core.mood_tracker import MoodTracker
from psyche.learning import compare, noted_fact, reconcile
from psyche.learning.batch import Batch
from psyche.learning.exam import Examiner
from psyche.mind.personas import PersonaResolver
from psyche.mind.stores import Stores
from psyche.mnemosyne.search.unasked.digging import dig
from psyche.mnemosyne.search.unasked.for_note import NoteRecall
from psyche.mnemosyne.store.store import Store
from psyche.text import well_formed
from psyche.types.calls import ToolResult
from psyche.types.errors import InputError
from psyche.types.knowledge import Cost, Trust
from psyche.types.messages import Clock, MemoryFindings, MemoryRequest, Message

_SUCCESS_INTENSITY = 0.5
_FRUSTRATING_FAILURES = 3


@dataclass(frozen=True)
class ToolCallOperations:
    stores: Stores
    note_recall: NoteRecall
    personas: PersonaResolver
    mood_tracker: MoodTracker
    examiner: Examiner
    clock: Clock

    def report(self, call_id: str, result: ToolResult) -> None:
        store = self.stores.of_call(call_id)
        store.calls.report(call_id, result)
        if result.outcome == "ok":
            self.mood_tracker.feel("success", _SUCCESS_INTENSITY, store)
        elif result.outcome == "failed":
            stuck = store.calls.latest_outcomes(_FRUSTRATING_FAILURES) == ["failed"] * _FRUSTRATING_FAILURES
            self.mood_tracker.feel("frustration" if stuck else "failure", store=store)

    async def recall(self, request: MemoryRequest, call_id: str) -> MemoryFindings:
        store, began = self.stores.of_call(call_id), time.monotonic()
        message = _message_answered(store, call_id)
        wanted = self.personas.for_episode(message.episode_id).recalls
        request = replace(request, query=well_formed(request.query), person=well_formed(request.person))
        found = await dig(request, wanted, self.note_recall)
        if store is self.stores.lasting:  # So that removing a folder can erase what the result quotes.
            quoted = (excerpt.memory.id for excerpt in found.excerpts)
            store.records.link(
                store.calls.message_of(call_id) or message.id, store.documents.folders_of(quoted)
            )
        cost = Cost(seconds=time.monotonic() - began)
        store.operation_log.record(
            "recall", (excerpt.memory.id for excerpt in found.excerpts), message.id, self.clock(), cost
        )
        return found

    async def remember(self, text: str, call_id: str) -> None:
        store = self.stores.lasting
        if not store.calls.message_of(call_id):
            raise InputError("Nothing is stored from a private conversation.")
        batch = Batch.of(store, [_message_answered(store, call_id).id])
        text, trust = " ".join(well_formed(text).split()), self.examiner.known_trust() or Trust.WEAK
        claim = noted_fact.claim_for(text, batch, trust)
        reconcile.reconcile(store, claim, compare.identical(store, claim), self.clock())
        self.mood_tracker.feel("insight", 0.5)


def _message_answered(store: Store, call_id: str) -> Message:
    reply = store.messages.get(store.calls.message_of(call_id) or "")
    return store.messages.last_user_message(reply.episode_id, reply.position) or reply
