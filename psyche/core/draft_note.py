"""Keeping a note steady while its message is typed.

The model reads a draft's note ahead of time, and has to read again from the first line that changes. Each
word typed shuffles the weaker memories, so a note that always followed the ranking would never be ready.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from psyche.mnemosyne.database.memories import Memories
from psyche.types.messages import Excerpt, Message

_BEST = 3
"""How many of the best memories a note must have. It may lack the rest if that saves reading it again."""
_FRESH_FOR = timedelta(minutes=1)

Excerpts = tuple[Excerpt, ...]


class DraftNote:
    """The note of the latest draft that the model has read to its end."""

    def __init__(self, memories: Memories) -> None:
        self._memories = memories
        self._draft: Message | None = None

    def was_read(self, draft: Message) -> None:
        recalled = tuple(excerpt for excerpt in draft.recalled if excerpt.annotation != "asked")
        self._draft = replace(draft, content="", recalled=recalled)

    def was_sent(self) -> None:
        self._draft = None

    async def steadied(
        self,
        message: Message,
        best_first: Excerpts,
        fit: Callable[[Sequence[Excerpt]], Awaitable[Excerpts]],
        *,
        is_draft: bool,
        material: bool = False,
    ) -> Excerpts:
        """The memories for this message's note, changed as little as will do from those already read.

        A note's documents, which are its `material`, are steadied apart from its other memories.

        `fit` keeps as many memories as a note has room for. All of `best_first` fit.
        """
        read = tuple(excerpt for excerpt in self._already_read(message) if excerpt.is_material == material)
        best = best_first[:_BEST]
        if _is_mostly_wanted(read, best_first) and all(excerpt in read for excerpt in best):
            return read
        kept = read
        while kept and not (kept[-1] in best_first and _is_mostly_wanted(kept, best_first)):
            kept = kept[:-1]
        # After Enter the user waits for each line, so a note that is mostly read gains only the best.
        added = [
            excerpt for excerpt in (best if kept and not is_draft else best_first) if excerpt not in kept
        ]
        added_ids = {excerpt.memory.id for excerpt in added}
        extended = await fit([*(excerpt for excerpt in kept if excerpt.memory.id not in added_ids), *added])
        if all(excerpt in extended for excerpt in best):
            return extended
        return tuple(sorted(best_first, key=lambda e: read.index(e) if e in read else len(read)))

    def _already_read(self, message: Message) -> Excerpts:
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


def _is_mostly_wanted(excerpts: Excerpts, wanted: Excerpts) -> bool:
    return 2 * sum(excerpt in wanted for excerpt in excerpts) >= len(excerpts)
