"""The one path by which records go, whether their source was forgotten, edited, undone or discarded."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from psyche.mnemosyne.database.connection import json_list
from psyche.mnemosyne.store.store import Store
from psyche.types.messages import Message


def remove(store: Store, ids: Collection[str]) -> None:
    """Deletes these records, and all that was derived from them."""
    with store.transaction():
        remove_derived(store, ids)
        store.records.delete_for_good(ids)


def remove_derived(store: Store, ids: Collection[str]) -> None:
    """Deletes all that was derived from these records, and keeps the records themselves.

    A fact that has other support only loses these receipts. Summaries and digests are written again later.
    """
    with store.transaction():
        store.summaries.owe_again(ids)
        derived = store.records.derived_from(ids)
        for fact_id in set(store.facts.citing(ids)) - derived - set(ids):
            if not store.facts.withdraw(fact_id, ids):
                derived |= {fact_id, *store.records.derived_from([fact_id])}
        _leave_entity_tombstones(store, [*ids, *derived])
        store.records.delete_for_good(derived)
        store.records.detach(ids)


def discard(store: Store, messages: Sequence[Message]) -> None:
    """Takes messages out of the prompt and recall, and deletes what was made from them. They stay stored."""
    with store.transaction():
        for message in messages:
            store.messages.save(replace(message, status="discarded"))
        remove_derived(store, [message.id for message in messages])


def withdraw_receipt(store: Store, fact_id: str, message_id: str) -> None:
    """Stops counting a message as evidence for a fact. The fact goes with its last receipt."""
    with store.transaction():
        if not store.facts.withdraw(fact_id, [message_id]):
            remove(store, [fact_id])


def _leave_entity_tombstones(store: Store, source_ids: Iterable[str]) -> None:
    """For the people and things that are known from these records alone, and are about to go with them."""
    store.database.run(
        """WITH gone (id) AS (SELECT value FROM json_each(?))
           INSERT OR IGNORE INTO tombstones
           SELECT entity_id FROM relations AS lost WHERE source_id IN gone AND NOT EXISTS (
               SELECT 1 FROM relations WHERE entity_id = lost.entity_id AND source_id NOT IN gone)""",
        json_list(source_ids),
    )
