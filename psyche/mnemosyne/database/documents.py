"""Documents and their passages."""

import sqlite3
import uuid
from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass, field
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.document_index import DocumentIndex
from psyche.text import sentence_spans
from psyche.types.documents import Place
from psyche.types.messages import MemoryFilter, new_id

_WITH_DOCUMENT = "document_passages AS passage JOIN documents ON documents.id = document_id"
_SHORTEST_KEPT_OUT = 4
"""A shorter sentence, such as a list's "1.", would also be kept out of the rest of its document."""
_DISTINCTIVE_CHARACTERS = 12
"""From this length a forgotten sentence is kept out of every file, however its own is renamed or copied."""


@dataclass(frozen=True)
class Document:
    """A row of the `documents` table. The migration explains each column."""

    path: str
    name: str
    title: str
    labels: str
    digest: str
    created_at: datetime
    dated: bool
    folder_id: str | None = None
    message_id: str | None = None
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class DocumentPassage:
    heading: str
    line: int | None
    page: int | None
    text: str


@dataclass(frozen=True)
class StoredPassage:
    text: str
    place: Place
    created_at: datetime


class Documents:
    def __init__(self, database: Database, index: DocumentIndex) -> None:
        self._database = database
        self._index = index

    def any_stored(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM document_passages LIMIT 1"))

    def save(self, document: Document) -> bool:
        """Adds or updates a document. Returns False if its folder or message has been erased."""
        database = self._database
        if not database.value(
            "SELECT 1 FROM records WHERE id = ?", document.folder_id or document.message_id
        ):
            return False
        before = database.run("SELECT title, name, labels FROM documents WHERE id = ?", document.id)
        values = [stamp(value) if isinstance(value, datetime) else value for value in astuple(document)]
        with database.transaction():
            database.run(
                """INSERT INTO documents (path, name, title, labels, digest, created_at, dated,
                                          folder_id, message_id, id)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
                   ON CONFLICT DO UPDATE SET path = ?1, name = ?2, title = ?3, labels = ?4, digest = ?5,
                                             created_at = ?6, dated = ?7, folder_id = ?8""",
                *values,
            )
            for title, name, labels in before:
                if title != document.title:
                    self._index.remove(document.id)
                elif (name, labels) != (document.name, document.labels):
                    self._index.relabel(document.id)
        return True

    def exists(self, document_id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM documents WHERE id = ?", document_id))

    def delete(self, document_id: str) -> None:
        self._database.run("DELETE FROM documents WHERE id = ?", document_id)

    def passages(self, document_id: str) -> dict[str, DocumentPassage]:
        """A document's passages in order, by id."""
        rows = self._database.run(
            """SELECT id, heading, line, page, text FROM document_passages
               WHERE document_id = ? ORDER BY position""",
            document_id,
        )
        return {id_: DocumentPassage(*rest) for id_, *rest in rows}

    def add_passage(self, document_id: str, position: int, passage: DocumentPassage) -> None:
        self._database.run(
            """INSERT INTO document_passages (id, document_id, position, heading, line, page, text)
               VALUES (?, ?, ?, ?, ?, ?, ?)""",
            passage_id := new_id(),
            document_id,
            position,
            *astuple(passage),
        )
        self._index.add(passage_id)

    def move_passage(self, passage_id: str, position: int, passage: DocumentPassage) -> None:
        self._database.run(
            """UPDATE document_passages SET position = ?2, line = ?3, page = ?4
               WHERE id = ?1 AND (position, line, page) IS NOT (?2, ?3, ?4)""",
            passage_id,
            position,
            passage.line,
            passage.page,
        )

    def passage(self, passage_id: str) -> StoredPassage | None:
        for row in self._database.run(f"SELECT * FROM {_WITH_DOCUMENT} WHERE passage.id = ?", passage_id):
            return StoredPassage(row["text"], _place(row), datetime.fromisoformat(row["created_at"]))
        return None

    def beside(self, passage_id: str, distance: int) -> list[str]:
        """The ids of the passages around one, nearest first, and the later of two that are as near."""
        return self._database.column(
            """SELECT other.id FROM document_passages AS own JOIN document_passages AS other
               ON other.document_id = own.document_id AND other.id != own.id
               AND other.position BETWEEN own.position - ?2 AND own.position + ?2
               WHERE own.id = ?1 ORDER BY abs(other.position - own.position), other.position DESC""",
            passage_id,
            distance,
        )

    def in_reading_order(self, passage_ids: Iterable[str]) -> list[str]:
        return self._database.column(
            f"""SELECT passage.id FROM {_WITH_DOCUMENT} WHERE passage.id IN (SELECT value FROM json_each(?))
                ORDER BY documents.rowid, position""",
            json_list(passage_ids),
        )

    def passing(
        self, wanted: MemoryFilter, count: int | None = None, among: Iterable[str] | None = None
    ) -> list[str]:
        """The ids of the passages that pass a filter, newest first. `among` limits it to those ids.

        A document has no speaker or feeling, and a persona that keeps to its own memories knows only the
        texts that were given to it.
        """
        if wanted.kind not in (None, "document") or wanted.role or wanted.by_feeling:
            return []
        among_ids = "" if among is None else "AND passage.id IN (SELECT value FROM json_each(?7))"
        return self._database.column(
            f"""SELECT passage.id FROM {_WITH_DOCUMENT} WHERE created_at >= ?1 AND created_at < ?2
                AND (NOT ?3 OR passage.id IN (SELECT memory_id FROM pins))
                AND (?4 IS NULL OR holds(labels, ?4))
                AND (?5 IS NULL OR ?5 = (SELECT persona FROM memories WHERE memories.id = message_id))
                {among_ids} ORDER BY created_at DESC, document_id, position LIMIT ?6""",
            stamp(wanted.since),
            stamp(wanted.before),
            wanted.pinned,
            wanted.topic,
            wanted.persona,
            count or -1,
            *([] if among is None else [json_list(among)]),
        )

    def of_messages(self, message_ids: Iterable[str]) -> list[str]:
        """The ids of the documents that came with these messages."""
        return self._database.column(
            "SELECT id FROM documents WHERE message_id IN (SELECT value FROM json_each(?)) ORDER BY rowid",
            json_list(message_ids),
        )

    def of_episode(self, episode_id: str) -> list[str]:
        """The ids of the documents that came with an episode's messages."""
        return self._database.column(
            """SELECT documents.id FROM documents CROSS JOIN messages ON messages.id = message_id
               WHERE message_id NOT NULL AND episode_id = ?""",
            episode_id,
        )

    def folders_of(self, passage_ids: Iterable[str]) -> list[str]:
        return self._database.column(
            f"""SELECT DISTINCT folder_id FROM {_WITH_DOCUMENT}
                WHERE folder_id NOT NULL AND passage.id IN (SELECT value FROM json_each(?))""",
            json_list(passage_ids),
        )

    def diary_entries(self, *, folder_ids: Iterable[str]) -> list[str]:
        """The ids of the passages in these folders that are also messages."""
        return self._database.column(
            f"""SELECT passage.id FROM {_WITH_DOCUMENT} JOIN messages ON messages.id = passage.id
                WHERE folder_id IN (SELECT value FROM json_each(?))""",
            json_list(folder_ids),
        )

    def keep_out(self, passage_ids: Collection[str]) -> None:
        """Leaves a tombstone for each sentence of these passages, which their files still have.

        A tombstone for the whole passage would not do, since an edit nearby changes where passages are cut.
        """
        rows = self._database.run(
            "SELECT document_id, text FROM document_passages WHERE id IN (SELECT value FROM json_each(?))",
            json_list(passage_ids),
        )
        self._database.run(
            "INSERT OR IGNORE INTO tombstones SELECT value FROM json_each(?)",
            json_list(id_ for document_id, text in rows for id_ in _sentence_ids(document_id, text).values()),
        )

    def with_forgotten_sentences(self, besides: Collection[str]) -> list[str]:
        """The ids of the passages, other than those `besides`, that hold a sentence which is kept out."""
        rows = self._database.run(
            f"SELECT passage.id, document_id, text FROM {_WITH_DOCUMENT} WHERE folder_id NOT NULL"
        )
        return [
            passage_id
            for passage_id, document_id, text in rows
            if passage_id not in besides and self.without_forgotten(document_id, text) != text
        ]

    def without_forgotten(self, document_id: str, text: str) -> str:
        ids = _sentence_ids(document_id, text)
        forgotten = self._database.column(
            "SELECT id FROM tombstones WHERE id IN (SELECT value FROM json_each(?))", json_list(ids.values())
        )
        for (start, stop), id_ in reversed(ids.items()):
            if id_ in forgotten:
                text = text[:start] + text[stop:].lstrip()
        return text.strip()


def _sentence_ids(document_id: str, text: str) -> dict[tuple[int, int], str]:
    """An id for each sentence, by where it starts and stops."""
    ids = {}
    for start, stop in sentence_spans(text):
        scope = "" if stop - start >= _DISTINCTIVE_CHARACTERS else document_id
        if stop - start >= min(_SHORTEST_KEPT_OUT, len(text)):
            ids[start, stop] = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{scope} {text[start:stop]}"))
    return ids


def _place(row: sqlite3.Row) -> Place:
    return Place(
        path=row["path"],
        name=row["name"],
        heading=row["heading"],
        line=row["line"],
        page=row["page"],
        dated=bool(row["dated"]),
        message_id=row["message_id"],
    )
