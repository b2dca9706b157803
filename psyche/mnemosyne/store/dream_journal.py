"""The dream journal, and what there is to dream on."""

from datetime import datetime

from psyche.mnemosyne.database.connection import Database, stamp
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.records import Records
from psyche.types.messages import Dream, Memory

_SUBSTANTIAL_CHARACTERS = 25
_CHOICES = 40


class DreamJournal:
    def __init__(self, database: Database, records: Records, memories: Memories) -> None:
        self._records = records
        self._database = database
        self._memories = memories

    def add(self, dream: Dream) -> None:
        with self._database.transaction():
            self._database.run(
                "INSERT INTO dreams VALUES (?, ?, ?, ?, ?)",
                *(dream.id, dream.text, dream.interrupted, dream.reflection, stamp(dream.created_at)),
            )
            self._records.link(dream.id, [source.id for source in dream.sources])

    def latest(self, count: int) -> list[Dream]:
        """Newest first."""
        rows = self._database.run("SELECT * FROM dreams ORDER BY created_at DESC, rowid DESC LIMIT ?", count)
        return [
            Dream(
                *(text, datetime.fromisoformat(at), tuple(self._memories.sources(id_))),
                *(bool(interrupted), id_, bool(reflection)),
            )
            for id_, text, interrupted, reflection, at in rows
        ]

    def material(self) -> tuple[list[Memory], list[Memory]]:
        """Of what the user said: the first thing due a dream, if any is, and a draw from everything."""
        said = """SELECT id FROM messages WHERE role = 'user' AND status != 'discarded'
                  AND EXISTS (SELECT 1 FROM passages WHERE memory_id = messages.id)"""
        substantial = f"length(content) >= {_SUBSTANTIAL_CHARACTERS}"
        fresh = self._database.column(
            f"""{said} AND {substantial} AND NOT EXISTS (
                    SELECT 1 FROM sources JOIN dreams ON dreams.id = derived_id
                    WHERE sources.source_id = messages.id AND NOT interrupted AND NOT reflection)
                ORDER BY important DESC, rowid DESC LIMIT 1"""
        )
        by_chance = self._database.column(f"{said} ORDER BY {substantial} DESC, random() LIMIT {_CHOICES}")
        return list(self._memories.get(fresh).values()), list(self._memories.get(by_chance).values())
