"""Keeping a note steady while its message is typed.

The model reads a draft's note ahead of time, and has to read again from the first line that changes. Each
word typed shuffles the weaker memories, so a note that always followed the ranking would never be ready.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from psyche.mnemosyne.database.memories import Memories
from psyche.types.messages import Excerpt, Message

_BEST = 3
"""How many of the best memories a note must have. It may lack the rest if that saves reading it again."""
_FRESH_FOR = timedelta(minutes=1)


class DraftNote:
    """The note of the latest draft."""

    def __init__(self, memories: Memories) -> None:
        self._memories = memories
        self._draft: Message | None = None

    def steadied(
        self, message: Message, best_first: Sequence[Excerpt], *, is_draft: bool
    ) -> tuple[Excerpt, ...]:
        """The memories for this message's note, changed as little as will do from the last draft's."""
        read = self._already_read(message)
        place = {excerpt.memory.id: number for number, excerpt in enumerate(read)}
        wanted = {excerpt.memory.id for excerpt in best_first}
        has_the_best = all(excerpt in read for excerpt in best_first[:_BEST])
        if has_the_best and 2 * len(wanted & place.keys()) >= len(read):
            chosen = read
        else:
            chosen = tuple(sorted(best_first, key=lambda excerpt: place.get(excerpt.memory.id, len(read))))
        self._draft = replace(message, content="", recalled=chosen) if is_draft else None
        return chosen

    def _already_read(self, message: Message) -> tuple[Excerpt, ...]:
        """Nothing, if the draft was another's, or any of its memories has since been changed or forgotten."""
        draft = self._draft
        if (
            not draft
            or draft.episode_id != message.episode_id
            or message.created_at - draft.created_at > _FRESH_FOR
        ):
            return ()
        stored = self._memories.get(excerpt.memory.id for excerpt in draft.recalled)
        unchanged = all(stored.get(excerpt.memory.id) == excerpt.memory for excerpt in draft.recalled)
        return draft.recalled if unchanged else ()
