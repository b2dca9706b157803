"""Erasing from an older copy of a store whatever has been forgotten or edited since."""

import asyncio
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from psyche import scratch
from psyche.mnemosyne.backups import archive, folders
from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.forgetting import eraser, removal
from psyche.mnemosyne.forgetting.candidates import ForgetCandidates
from psyche.mnemosyne.store.store import Store
from psyche.types.errors import BadBackupError


@dataclass(frozen=True)
class Erasures:
    """What a store knows to have been erased. It holds none of the erased text."""

    forgotten: frozenset[str]
    untitled_episodes: frozenset[str]
    """Those of the `forgotten` that are episodes with no title. A title can be forgotten more than once."""
    edited: Mapping[str, tuple[str, datetime]]
    """The present text of each memory that has been edited, and when it last was, by id."""
    kept: frozenset[str]
    """The records that the store still has."""

    @classmethod
    def read(cls, path: Path) -> Self:
        with closing(Database(path, access="read")) as database:
            edited = database.run(
                """SELECT memories.id, text, max(operations.created_at) FROM operations, json_each(subjects)
                   JOIN memories ON memories.id = value WHERE action = 'edit' GROUP BY memories.id"""
            )
            return cls(
                forgotten=frozenset(database.column("SELECT id FROM tombstones")),
                untitled_episodes=frozenset(
                    database.column("SELECT id FROM tombstones JOIN episodes USING (id) WHERE title IS NULL")
                ),
                edited={memory_id: (text, datetime.fromisoformat(at)) for memory_id, text, at in edited},
                kept=frozenset(database.column("SELECT id FROM records")),
            )


def clean_folder(folder: Path, store: Path | None) -> None:
    """Rids each backup of what the `store` has erased. A damaged one goes, and with no `store` all do."""
    scratch.remove_abandoned(folder)
    erasures = Erasures.read(store) if store else None
    for backup in folders.made_by_psyche_in(folder):
        if erasures is None:
            backup.unlink()
            continue
        try:
            with archive.opened(backup, folder) as contents:
                clean_copy(contents.store, erasures)
                archive.write(contents, backup)
        except BadBackupError:
            backup.unlink()


def clean_copy(path: Path, erasures: Erasures) -> None:
    """Also brings the copy to the present format. Call it outside the event loop."""
    with closing(Store(path)) as copy:
        already = set(copy.database.column("SELECT id FROM tombstones"))
        ids = (erasures.forgotten - already) | erasures.untitled_episodes
        repeats = asyncio.run(_repeats_only_in(copy, ids, erasures))
        with copy.transaction():
            eraser.delete(copy, ids | repeats)
            if ids:  # The copy may have a forgotten sentence in a passage that has since been edited.
                removal.remove(copy, copy.documents.with_forgotten_sentences(besides=erasures.kept))
            for memory in copy.memories.get(erasures.edited).values():
                text, edited_at = erasures.edited[memory.id]
                if memory.text != text:
                    eraser.replace_text(copy, memory.id, text, edited_at)


async def _repeats_only_in(copy: Store, ids: frozenset[str], erasures: Erasures) -> frozenset[str]:
    """The user chose among the repeats and replies in the store, but could not be asked about a copy's own.

    A copy has records of its own if an older one has been restored since it was made.
    """
    messages = set(copy.database.column("SELECT id FROM messages"))
    own = messages - erasures.kept - erasures.forgotten
    repeats: set[str] = set()
    for message_id in messages & ids if own else ():
        repeats |= {other.id for other in await ForgetCandidates(copy).of(message_id) if other.likely}
    return frozenset(repeats & own)
