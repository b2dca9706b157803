"""Reading memories (messages, summaries, facts and passages) with their receipts, and pinning them."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from psyche.mnemosyne.database.appraisals import Appraisals
from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.documents import Documents
from psyche.mnemosyne.database.passages import any_of
from psyche.mnemosyne.database.records import Records
from psyche.types.errors import InputError
from psyche.types.knowledge import Belief, probability
from psyche.types.messages import Memory, MemoryFilter, Receipt

_QUOTE_CHARACTERS = 200
_TAGS = "SELECT value FROM facts, json_each(tags) WHERE facts.id = ?"
_ON_TOPIC = """
    WITH said AS (
        SELECT source_id FROM topics JOIN sources ON derived_id = topics.id
        WHERE name = ?9 COLLATE NOCASE OR category = lower(?9)
           OR theme IN (SELECT theme FROM topics WHERE name = ?9 COLLATE NOCASE))
    SELECT source_id FROM said UNION SELECT derived_id FROM sources WHERE source_id IN said
    UNION SELECT facts.id FROM facts, json_each(tags) WHERE value = ?9 COLLATE NOCASE"""


class Memories:
    def __init__(
        self, database: Database, records: Records, appraisals: Appraisals, documents: Documents
    ) -> None:
        self._documents = documents
        self._records = records
        self._database = database
        self._appraisals = appraisals

    def get(self, ids: Iterable[str]) -> dict[str, Memory]:
        """The memories with these ids, by id and in the order given. Any that are gone are left out."""
        return {id_: memory for id_ in dict.fromkeys(ids) if (memory := self._one(id_))}

    def all_exist(self, ids: Iterable[str]) -> bool:
        """Whether none of these memories has been discarded or deleted, as one may be during an await."""
        return all(
            self._database.value("SELECT 1 FROM memories WHERE id = ?", id_) or self._documents.passage(id_)
            for id_ in ids
        )

    def latest(self, wanted: MemoryFilter, count: int | None) -> list[Memory]:
        return list(self.get(self.passing(wanted, count)).values())

    def passing(
        self,
        wanted: MemoryFilter,
        count: int | None = None,
        among: Iterable[str] | None = None,
        *,
        with_diary: bool = True,
    ) -> list[str]:
        """The ids of the memories that pass the filter, newest first. `among` limits it to those ids.

        Documents have their own `passing`. Of their passages only a diary's are here, as messages.
        """
        source = "memories" if among is None else "json_each(?15) CROSS JOIN memories ON memories.id = value"
        min_salience, max_salience = wanted.saliences
        among_parameter = [] if among is None else [json_list(among)]
        return self._database.column(
            f"""SELECT memories.id, created_at FROM {source}
                WHERE coalesce(?1, kind) = kind AND created_at >= ?2 AND created_at < ?3 AND text != ''
                AND (NOT ?4 OR memories.id IN (SELECT memory_id FROM pins))
                AND (NOT ?5 OR EXISTS (SELECT 1 FROM appraisals WHERE memory_id = memories.id
                     AND coalesce(?6, emotion) = emotion AND salience BETWEEN ?7 AND ?8))
                AND (?9 IS NULL OR memories.id IN ({_ON_TOPIC}))
                AND (?10 IS NULL OR persona = ?10 OR memories.id IN (SELECT id FROM told WHERE persona = ?10))
                AND (?11 IS NULL OR role = ?11)
                AND (?12 = '' OR memories.id IN (
                     SELECT memory_id FROM passage_text
                     CROSS JOIN passages ON passages.id = passage_text.rowid WHERE passage_text MATCH ?12))
                AND (?14 OR memories.id NOT IN (SELECT id FROM document_passages))
                ORDER BY created_at DESC LIMIT ?13""",
            wanted.kind,
            stamp(wanted.since),
            stamp(wanted.before),
            wanted.pinned,
            wanted.by_feeling,
            wanted.emotion,
            min_salience,
            max_salience,
            wanted.topic,
            wanted.persona,
            wanted.role,
            " AND ".join(f"({any_of(term)})" for term in wanted.holding),
            count or -1,
            with_diary,
            *among_parameter,
        )

    def whole_id(self, prefix: str) -> str:
        """Expands a prefix to the id of the one forgettable record that has it, or raises InputError."""
        ids = self._database.column(
            """SELECT id FROM forgettable WHERE id >= ?1 AND id < ?1 || char(127)
               UNION SELECT id FROM document_passages WHERE id >= ?1 AND id < ?1 || char(127)
               ORDER BY id LIMIT 2""",
            prefix,
        )
        if not (ids and prefix):
            raise InputError(
                "No memory has that id. `psyche memory search` and `psyche memory list` show ids."
            )
        if len(ids) > 1 and ids[0] != prefix:
            raise InputError("More than one memory's id begins like that. Give more of it.")
        return str(ids[0])

    def pin(self, memory_id: str, pinned: bool) -> None:
        if pinned:
            self._database.run("INSERT OR IGNORE INTO pins (memory_id) VALUES (?)", memory_id)
        else:
            self._database.run("DELETE FROM pins WHERE memory_id = ?", memory_id)

    def sources(self, derived_id: str) -> list[Memory]:
        """The memories that a summary, fact, dream or reply was made from."""
        return list(self.get(self._records.sources(derived_id)).values())

    def _one(self, memory_id: str) -> Memory | None:
        passage = self._documents.passage(memory_id)
        for row in self._database.run("SELECT * FROM memories WHERE id = ?", memory_id):
            memory = self._memory(row)
            return replace(memory, kind="document", place=passage.place) if passage else memory
        if passage is None:
            return None
        return Memory(
            id=memory_id,
            kind="document",
            text=passage.text,
            created_at=passage.created_at,
            role=None,
            source_id=None,
            receipts=(),
            pinned=self._is_pinned(memory_id),
            place=passage.place,
        )

    def _is_pinned(self, memory_id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM pins WHERE memory_id = ?", memory_id))

    def _memory(self, row: sqlite3.Row) -> Memory:
        if row["kind"] == "message":
            receipts = [Receipt(row["id"], row["text"])]
        elif row["kind"] == "fact":
            quotes = "SELECT source_id, quote FROM evidence WHERE fact_id = ? AND quote != '' ORDER BY rowid"
            receipts = [Receipt(*receipt) for receipt in self._database.run(quotes, row["id"])]
        else:
            user_messages = (source for source in self.sources(row["id"]) if source.role == "user")
            receipts = [Receipt(source.id, source.text[:_QUOTE_CHARACTERS]) for source in user_messages]
        appraisal, mood = self._appraisals.get(row["id"])
        return Memory(
            id=row["id"],
            kind=row["kind"],
            text=row["text"],
            created_at=datetime.fromisoformat(row["created_at"]),
            role=row["role"],
            source_id=row["source_id"],
            receipts=tuple(receipts),
            name=row["name"],
            pinned=self._is_pinned(row["id"]),
            importance=row["importance"],
            episode_id=row["episode_id"],
            origin=row["origin"],
            important=bool(row["important"]),
            appraisal=appraisal,
            mood=mood,
            persona=row["persona"],
            belief=self._belief(row["id"]) if row["kind"] == "fact" else None,
            subject=self._database.value("SELECT subject FROM facts WHERE id = ?", row["id"])
            if row["kind"] == "fact"
            else None,
            tags=tuple(self._database.column(_TAGS, row["id"]) if row["kind"] == "fact" else ()),
        )

    def _belief(self, fact_id: str) -> Belief:
        (row,) = self._database.run("SELECT * FROM beliefs WHERE id = ?", fact_id)
        status, successor = row["status"], row["successor_id"]
        return Belief(
            kind=row["kind"],
            confidence=probability(row["log_odds"]),
            status=status,
            author=row["author"],
            confirmed=bool(row["agreed"]),
            successor=successor if status in ("superseded", "rejected") and successor != fact_id else None,
            rival=successor if status == "doubted" else None,
        )
