"""Things that Psyche was asked, or chose, to note down."""

from collections.abc import Sequence
from datetime import datetime

from psyche.messages import new_id
from psyche.mnemosyne.database import Database, stamp
from psyche.mnemosyne.memories import Memories
from psyche.mnemosyne.passages import Passages

_IMPORTANCE = 0.5


class Facts:
    def __init__(self, database: Database, memories: Memories, passages: Passages) -> None:
        self._database = database
        self._memories = memories
        self._passages = passages

    def add(self, text: str, sources: Sequence[str], now: datetime) -> str:
        fact_id = new_id()
        with self._database.transaction():
            self._database.run(
                "INSERT INTO facts VALUES (?, ?, ?, ?)", fact_id, text, stamp(now), _IMPORTANCE
            )
            self._memories.link(fact_id, sources)
            self._passages.set(fact_id, text)
        return fact_id

    def remove_made_from(self, source_id: str) -> None:
        with self._database.transaction():
            for fact_id in self._database.column(
                """DELETE FROM facts WHERE id IN (SELECT derived_id FROM sources WHERE source_id = ?)
                   RETURNING id""",
                source_id,
            ):
                self._database.run("DELETE FROM sources WHERE derived_id = ?", fact_id)
                self._database.run("DELETE FROM appraisals WHERE memory_id = ?", fact_id)
                self._memories.pin(fact_id, False)
                self._passages.set(fact_id, "")
