"""The keywords and vectors of documents' passages. The index knows each passage by a number."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.passages import any_of

_JOINED = """document_index JOIN document_passages AS passage ON passage.id = passage_id
             JOIN documents ON documents.id = document_id"""
_IN_DOCUMENTS = f"SELECT number FROM {_JOINED} WHERE document_id IN (SELECT value FROM json_each(?1))"


@dataclass(frozen=True)
class Entry:
    number: int
    passage_id: str
    document_id: str
    day: datetime | None
    """The day that the document is about, if it has one."""
    vector: bytes | None


class DocumentIndex:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, passage_id: str) -> None:
        self._write_words(
            self._database.value(
                "INSERT INTO document_index (passage_id) VALUES (?) RETURNING number", passage_id
            )
        )

    def remove(self, document_id: str) -> None:
        self._database.run(
            f"DELETE FROM document_index WHERE number IN ({_IN_DOCUMENTS})", json_list([document_id])
        )

    def relabel(self, document_id: str) -> None:
        """Takes in a document's new folder or tags, which are keywords and are not embedded."""
        for number in self.numbers([document_id]):
            self._write_words(number)

    def missing(self) -> list[str]:
        """The ids of the passages that are not in the index, as after a rename, an import or a restore."""
        if self.size() == self._database.value("SELECT count(*) FROM document_passages"):
            return []
        return self._database.column(
            "SELECT id FROM document_passages EXCEPT SELECT passage_id FROM document_index"
        )

    def add_missing(self, passage_ids: Iterable[str]) -> None:
        with self._database.transaction():
            for passage_id in self._database.column(
                """SELECT id FROM document_passages WHERE id IN (SELECT value FROM json_each(?))
                   AND NOT EXISTS (SELECT 1 FROM document_index WHERE passage_id = id)""",
                json_list(passage_ids),
            ):
                self.add(passage_id)

    def size(self) -> int:
        return int(self._database.value("SELECT count(*) FROM document_index"))

    def numbers(self, document_ids: Iterable[str]) -> list[int]:
        return self._database.column(_IN_DOCUMENTS, json_list(document_ids))

    def numbers_of(self, passage_ids: Iterable[str]) -> list[int]:
        return self._database.column(
            "SELECT number FROM document_index WHERE passage_id IN (SELECT value FROM json_each(?))",
            json_list(passage_ids),
        )

    def during(self, start: datetime, stop: datetime, count: int) -> list[int]:
        """The passages of the documents that are about these days."""
        return self._database.column(
            f"SELECT number FROM {_JOINED} WHERE dated AND created_at >= ? AND created_at < ? LIMIT ?",
            stamp(start),
            stamp(stop),
            count,
        )

    def entries(self, numbers: Iterable[int], embedder: str) -> list[Entry]:
        rows = self._database.run(
            f"""SELECT number, passage_id, document_id, iif(dated, created_at, NULL),
                       iif(embedder = ?, vector, NULL)
                FROM {_JOINED} WHERE number IN (SELECT value FROM json_each(?))""",
            embedder,
            json_list(numbers),
        )
        return [
            Entry(number, passage_id, document_id, day and datetime.fromisoformat(day), vector)
            for number, passage_id, document_id, day, vector in rows
        ]

    # Keywords

    def matching(
        self, terms: Sequence[Sequence[str]], count: int, among: Collection[int] | None = None
    ) -> dict[int, float]:
        """The best passages that hold any term, with their BM25 scores."""
        if not terms:
            return {}
        # The plus keeps FTS5 from running the search once for each of the numbers.
        rows = self._database.run(
            """SELECT rowid, -rank AS score FROM document_words WHERE document_words MATCH ?1
               AND (?2 IS NULL OR +rowid IN (SELECT value FROM json_each(?2))) ORDER BY rank LIMIT ?3""",
            any_of(form for term in terms for form in term),
            None if among is None else json_list(among),
            count,
        )
        return {row["rowid"]: row["score"] for row in rows}

    def holding(self, term: Sequence[str]) -> list[int]:
        return self._database.column(
            "SELECT rowid FROM document_words WHERE document_words MATCH ?", any_of(term)
        )

    # Vectors

    def unembedded(self, count: int, among: Collection[int] | None = None) -> dict[int, str]:
        """The texts to embed, newest first, so that a note just written never waits behind a new folder."""
        rows = self._database.run(
            f"""SELECT number, title, heading, text FROM {_JOINED} WHERE vector IS NULL
                AND (?1 IS NULL OR number IN (SELECT value FROM json_each(?1)))
                ORDER BY number DESC LIMIT ?2""",
            None if among is None else json_list(among),
            count,
        )
        return {
            number: ". ".join(filter(None, [title, heading, text])) for number, title, heading, text in rows
        }

    def count_unembedded(self) -> int:
        return int(self._database.value("SELECT count(*) FROM document_index WHERE vector IS NULL"))

    def save_vectors(self, embedder: str, vectors: Mapping[int, bytes | None]) -> None:
        with self._database.transaction():
            for number, vector in vectors.items():
                self._database.run(
                    "UPDATE document_index SET embedder = ?, vector = ? WHERE number = ?",
                    embedder,
                    vector,
                    number,
                )

    def vectors_after(self, number: int, count: int) -> list[tuple[int, str, bytes]]:
        """The number, embedder and vector of the next passages that have been embedded."""
        rows = self._database.run(
            """SELECT number, embedder, vector FROM document_index
               WHERE number > ? AND vector NOT NULL ORDER BY number LIMIT ?""",
            number,
            count,
        )
        return [(number, embedder, vector) for number, embedder, vector in rows]

    def _write_words(self, number: int) -> None:
        ((name, title, labels, heading, text),) = self._database.run(
            f"SELECT name, title, labels, heading, text FROM {_JOINED} WHERE number = ?", number
        )
        self._database.run(
            "INSERT OR REPLACE INTO document_words (rowid, labels, words) VALUES (?, ?, ?)",
            number,
            keywords.indexed(f"{PurePath(name).parent} {title} {labels} {heading}"),
            keywords.indexed(text),
        )
