"""Forgetting, editing, pruning and wiping: removals after which the old text must be in no file.

Each says in its own transaction that an erasure is unfinished. `scrub` then clears the store's files.
"""

from collections.abc import Collection
from contextlib import closing
from datetime import datetime, timedelta

from psyche.batches import in_batches
from psyche.mnemosyne.database.connection import json_list, stamp
from psyche.mnemosyne.forgetting import removal
from psyche.mnemosyne.store.operation_log import BY_THE_USER
from psyche.mnemosyne.store.store import Store

TRIVIAL_UNDER = 0.3
UNUSED_FOR = timedelta(days=90)


def forget(store: Store, ids: Collection[str]) -> None:
    with store.transaction():
        store.unfinished_erasures.begin()
        delete(store, ids)


def rewrite(store: Store, memory_id: str, text: str, now: datetime) -> None:
    with store.transaction():
        store.unfinished_erasures.begin()
        replace_text(store, memory_id, text, now)


def delete(store: Store, ids: Collection[str]) -> None:
    """A folder takes its documents with it, and what was learned from them if it is a diary."""
    with store.transaction():
        store.documents.keep_out(ids)
        store.calls.erase_recalls_from(ids)
        ids = {*ids, *store.documents.diary_entries(folder_ids=ids)}
        store.episodes.remove_titles(ids)
        store.facts.keep_outdated({*ids, *store.records.derived_from(ids)})
        removal.remove(store, ids)


def replace_text(store: Store, memory_id: str, text: str, now: datetime) -> None:
    """Replaces a memory's text, and removes what was derived from the old text.

    The entry in the log is how a backup is later known to have the old text.
    """
    database = store.database
    with store.transaction():
        store.episodes.remove_titles([memory_id])
        removal.remove_derived(store, [memory_id])
        database.run("DELETE FROM pastes WHERE message_id = ?", memory_id)
        database.run("DELETE FROM fingerprints WHERE message_id = ?", memory_id)
        database.run("UPDATE messages SET content = ?, unread = 1 WHERE id = ?", text, memory_id)
        database.run("UPDATE summaries SET text = ? WHERE id = ?", text, memory_id)
        if database.run("UPDATE facts SET text = ? WHERE id = ? RETURNING id", text, memory_id):
            store.facts.reword(memory_id, text)
        store.passages.set(memory_id, text)
        store.operation_log.record("edit", [memory_id], BY_THE_USER, now)


def trivia(store: Store, now: datetime) -> list[str]:
    """The ids of old, unimportant messages that are not pinned, cited by a fact or lately recalled."""
    return store.database.column(
        """SELECT id FROM messages AS m WHERE importance < ?1 AND created_at < ?2 AND origin != 'import'
           AND id NOT IN (SELECT memory_id FROM pins)
           AND NOT EXISTS (SELECT 1 FROM evidence WHERE evidence.source_id = m.id)
           AND NOT EXISTS (SELECT 1 FROM event_times WHERE event_times.source_id = m.id)
           AND NOT EXISTS (SELECT 1 FROM relations WHERE relations.source_id = m.id)
           AND NOT EXISTS (SELECT 1 FROM notes JOIN messages AS user ON user.id = message_id
                           WHERE memory_id = m.id AND user.created_at >= ?2)""",
        TRIVIAL_UNDER,
        stamp(now - UNUSED_FOR),
    )


async def prune(store: Store, message_ids: Collection[str]) -> None:
    """Erases messages, and the topics that quote them. Their summaries and dreams stay."""
    async for some in in_batches(message_ids):
        topics = store.database.column(
            """SELECT id FROM topics JOIN sources ON derived_id = id
               WHERE source_id IN (SELECT value FROM json_each(?))""",
            json_list(some),
        )
        with store.transaction():
            store.unfinished_erasures.begin()
            store.records.delete_for_good({*some, *topics})


def wipe(store: Store) -> None:
    with closing(Store(None)) as empty:
        empty.unfinished_erasures.begin(wipe=True)
        store.database.replace_with(empty.database)


async def scrub(store: Store) -> None:
    await store.passages.catch_up()
    await store.database.scrub()
