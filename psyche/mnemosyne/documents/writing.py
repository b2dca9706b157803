"""Bringing a document's stored passages in line with its text, a batch at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from psyche.batches import in_batches
from psyche.mnemosyne.database.documents import Document, DocumentPassage
from psyche.mnemosyne.forgetting import removal
from psyche.mnemosyne.store.store import Store
from psyche.types.messages import Message

_BATCH = 40


async def write(
    store: Store, document: Document, passages: Sequence[DocumentPassage], *, diary: bool = False
) -> None:
    """A passage that has not changed keeps its id, and with it its vector and the notes that cite it."""
    documents = store.documents
    if not documents.save(document):
        return
    if not diary and store.messages.end(document.id):  # The file has been moved out of a diary.
        await _remove_passages(store, list(filter(store.messages.holds, documents.passages(document.id))))
    unmatched = defaultdict(list)
    for passage_id, passage in documents.passages(document.id).items():
        unmatched[passage.heading, passage.text].append(passage_id)
    async for batch in in_batches(enumerate(passages), _BATCH):
        if not documents.exists(document.id):  # It was erased between two batches.
            return
        with store.transaction():
            for position, passage in batch:
                text = passage.text
                if document.folder_id:
                    text = documents.without_forgotten(document.id, text)
                if same := unmatched[passage.heading, passage.text] or unmatched[passage.heading, text]:
                    documents.move_passage(same.pop(0), position, passage)
                elif text:
                    documents.add_passage(document.id, position, replace(passage, text=text))
    await _remove_passages(store, [passage_id for ids in unmatched.values() for passage_id in ids])
    if diary:
        await _add_as_messages(store, document)


async def remove(store: Store, document_id: str) -> None:
    await _remove_passages(store, list(store.documents.passages(document_id)))
    store.documents.delete(document_id)


async def _remove_passages(store: Store, passage_ids: Sequence[str]) -> None:
    async for batch in in_batches(passage_ids, _BATCH):
        with store.transaction():
            if in_a_diary := list(filter(store.messages.holds, batch)):
                removal.remove(store, in_a_diary)
            store.records.delete(batch)


async def _add_as_messages(store: Store, document: Document) -> None:
    """A diary's file is an episode, and its passages are imported messages, which sleep learns from."""
    new = [id_ for id_ in store.documents.passages(document.id) if not store.messages.holds(id_)]
    async for batch in in_batches(new, _BATCH):
        with store.transaction():
            store.episodes.start_for_diary(document.id, document.created_at)
            for memory in store.memories.get(batch).values():
                message = Message(
                    id=memory.id,
                    episode_id=document.id,
                    position=store.messages.end(document.id),
                    role="user",
                    content=memory.text,
                    created_at=document.created_at,
                    origin="import",
                )
                store.messages.add(message)
