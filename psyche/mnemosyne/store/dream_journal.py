"""The dream journal, and the messages that a dream may be about."""

from datetime import datetime

from psyche.mnemosyne.database.connection import Database, stamp
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.records import Records
from psyche.types.messages import Dream, Memory

_SUBSTANTIAL_CHARACTERS = 25
_SAMPLE_SIZE = 40


class DreamJournal:
    def __init__(self, database: Database, records: Records, memories: Memories) -> None:
        self._records = records
        self._database = database
        self._memories = memories

    def add(self, dream: Dream) -> None:
        with self._database.transaction():
            self._database.run(
                "INSERT INTO dreams (id, text, interrupted, reflection, created_at) VALUES (?, ?, ?, ?, ?)",
                dream.id,
                dream.text,
                dream.interrupted,
                dream.reflection,
                stamp(dream.created_at),
            )
            self._records.link(dream.id, [source.id for source in dream.sources])

    def latest(self, count: int) -> list[Dream]:
        """The latest dreams and reflections, newest first."""
        rows = self._database.run(
            """SELECT id, text, interrupted, reflection, created_at FROM dreams
               ORDER BY created_at DESC, rowid DESC LIMIT ?""",
            count,
        )
        return [
            Dream(
                text=text,
                created_at=datetime.fromisoformat(at),
                sources=tuple(self._memories.sources(id_)),
                interrupted=bool(interrupted),
                id=id_,
                reflection=bool(reflection),
            )
            for id_, text, interrupted, reflection, at in rows
        ]

    def material(self) -> tuple[list[Memory], list[Memory]]:
        """Two lists of the user's messages: at most one not yet dreamt about, and a random sample of all."""
        user_messages = """SELECT id FROM messages WHERE role = 'user' AND status != 'discarded'
                  AND EXISTS (SELECT 1 FROM passages WHERE memory_id = messages.id)"""
        substantial = f"length(content) >= {_SUBSTANTIAL_CHARACTERS}"
        due = self._database.column(
            f"""{user_messages} AND {substantial} AND NOT EXISTS (
                    SELECT 1 FROM sources JOIN dreams ON dreams.id = derived_id
                    WHERE sources.source_id = messages.id AND NOT interrupted AND NOT reflection)
                ORDER BY important DESC, rowid DESC LIMIT 1"""
        )
        sample = self._database.column(
            f"{user_messages} ORDER BY {substantial} DESC, random() LIMIT {_SAMPLE_SIZE}"
        )
        return list(self._memories.get(due).values()), list(self._memories.get(sample).values())
