"""The dream journal, and the messages that a dream may be about."""

from collections.abc import Iterable
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.records import Records
from psyche.types.messages import Dream, Memory

_SUBSTANTIAL_CHARACTERS = 25
_UNDREAMT, _SAMPLE_SIZE = 5, 40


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
        """Dreams and reflections, newest first."""
        return self._select("TRUE", count=count)

    def last_dream(self) -> Dream | None:
        return next(iter(self._select("NOT reflection", count=1)), None)

    def dreamt_between(self, since: datetime, before: datetime) -> list[Dream]:
        """Newest first, and without reflections."""
        return self._select(
            "NOT reflection AND created_at >= ? AND created_at < ?", stamp(since), stamp(before)
        )

    def get(self, ids: Iterable[str]) -> dict[str, Dream]:
        dreams = self._select("id IN (SELECT value FROM json_each(?))", json_list(ids))
        return {dream.id: dream for dream in dreams}

    def material(self) -> tuple[list[Memory], list[Memory]]:
        """Two lists of the user's messages: a few not yet dreamt about, and a random sample of all."""
        user_messages = """SELECT id FROM messages WHERE role = 'user' AND status != 'discarded'
                  AND EXISTS (SELECT 1 FROM passages WHERE memory_id = messages.id)"""
        substantial = f"(length(content) >= {_SUBSTANTIAL_CHARACTERS} AND content NOT LIKE '%?')"
        due = self._database.column(
            f"""{user_messages} AND {substantial} AND NOT EXISTS (
                    SELECT 1 FROM sources JOIN dreams ON dreams.id = derived_id
                    WHERE sources.source_id = messages.id AND NOT interrupted AND NOT reflection)
                ORDER BY important DESC, rowid DESC LIMIT {_UNDREAMT}"""
        )
        sample = self._database.column(
            f"{user_messages} ORDER BY {substantial} DESC, random() LIMIT {_SAMPLE_SIZE}"
        )
        return list(self._memories.get(due).values()), list(self._memories.get(sample).values())

    def _select(self, condition: str, *parameters: object, count: int = -1) -> list[Dream]:
        rows = self._database.run(
            f"""SELECT id, text, interrupted, reflection, created_at FROM dreams WHERE {condition}
                ORDER BY created_at DESC, rowid DESC LIMIT ?""",
            *parameters,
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
