"""Choosing the passages of documents for a message's note."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from psyche.core import note
from psyche.core.conversation import Conversation
from psyche.core.draft_note import DraftNote
from psyche.mnemosyne.search.documents.search import DocumentSearch
from psyche.mnemosyne.search.unasked.for_note import NoteRecall
from psyche.types.messages import Excerpt, Message


@dataclass(frozen=True)
class DocumentNote:
    conversation: Conversation
    recall: NoteRecall
    draft_note: DraftNote
    message: Message
    request: str
    """The message's text, without any long text that is in it."""

    async def passages(
        self, found: Sequence[Excerpt], seen: Collection[str], *, is_draft: bool
    ) -> tuple[Excerpt, ...]:
        """The conversation's own long texts come before those `found`. The model has `seen` some already."""
        conversation, abridgement = self.conversation, self.message.abridgement
        if abridgement:
            return await self._from_the_message() if abridgement.method == "parts" else ()
        if own := conversation.store.documents.of_episode(conversation.episode_id):
            found = [*await self._within(own, asked=False), *found]
        room = (await conversation.budget()).documents
        choose = partial(note.choose, backend=conversation.backend, room=room)
        best_first = await choose([excerpt for excerpt in found if excerpt.memory.id not in seen])
        return await self.draft_note.steadied(
            self.message, best_first, choose, is_draft=is_draft, material=True
        )

    @property
    def _search(self) -> DocumentSearch:
        """A private conversation's long texts are in its own store."""
        return replace(self.recall.documents, store=self.conversation.store)

    async def _from_the_message(self) -> tuple[Excerpt, ...]:
        """The best passage leads, so that the badge cites it. The rest keep the text's order."""
        conversation, documents = self.conversation, self.conversation.store.documents
        best_first = await self._within(documents.of_messages([self.message.id]), asked=True)
        chosen = await note.choose(
            best_first, conversation.backend, room=(await conversation.budget()).long_text
        )
        rest = documents.in_reading_order(one.memory.id for one in chosen[1:])
        return (*chosen[:1], *self._search.excerpts(rest))

    async def _within(self, document_ids: Sequence[str], *, asked: bool) -> list[Excerpt]:
        query = self.recall.recall.understand(self.request, exclude=(), previous="")
        return await self._search.within(query, document_ids, asked=asked)
