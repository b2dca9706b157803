"""The folders that Psyche follows, and how each of their files was when it was last read."""

from dataclasses import dataclass
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, stamp
from psyche.types.documents import FollowedFolder, Unreadable
from psyche.types.messages import new_id


@dataclass(frozen=True)
class Folder:
    """A folder, or a single file, that the user has added."""

    id: str
    path: str
    diary: bool


@dataclass(frozen=True, slots=True)
class KnownFile:
    document_id: str
    folder_id: str
    digest: str
    stamp: str | None
    """None if the file is to be read again, whether or not it has changed."""


class Folders:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Folder]:
        rows = self._database.run("SELECT id, path, diary FROM folders ORDER BY path")
        return [Folder(id_, path, bool(diary)) for id_, path, diary in rows]

    def at(self, path: str) -> Folder | None:
        return next((folder for folder in self.all() if folder.path == path), None)

    def add(self, path: str, now: datetime, *, diary: bool) -> None:
        """Adding a folder again has all of its files read again. A diary stays one."""
        with self._database.transaction():
            self._database.run(
                """INSERT INTO folders (id, path, diary, created_at) VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (path) DO UPDATE SET diary = diary OR ?3""",
                new_id(),
                path,
                diary,
                stamp(now),
            )
            self._database.run(
                """DELETE FROM document_files WHERE document_id IN (
                       SELECT documents.id FROM documents JOIN folders ON folders.id = folder_id
                       WHERE folders.path = ?)""",
                path,
            )

    def known_files(self, after: int, count: int) -> tuple[dict[str, KnownFile], int]:
        """The next so many files by their paths, and the `after` that gives those that follow them."""
        rows = self._database.run(
            """SELECT documents.rowid, path, id, folder_id, digest, stamp FROM documents
               LEFT JOIN document_files ON document_id = id
               WHERE documents.rowid > ? AND +folder_id NOT NULL ORDER BY documents.rowid LIMIT ?""",
            after,
            count,
        )
        return {path: KnownFile(*rest) for _, path, *rest in rows}, rows[-1][0] if rows else after

    def mark_read(self, document_id: str, file_stamp: str, problem: str | None = None) -> None:
        self._database.run(
            """INSERT OR REPLACE INTO document_files (document_id, stamp, problem)
               SELECT id, ?, ? FROM documents WHERE id = ?""",
            file_stamp,
            problem,
            document_id,
        )

    def is_unread(self, folder_id: str) -> bool:
        """Whether the folder is followed, and this home has read none of its files."""
        return bool(
            self._database.value(
                """SELECT 1 FROM folders WHERE id = ?1 AND NOT EXISTS (
                       SELECT 1 FROM document_files CROSS JOIN documents ON documents.id = document_id
                       WHERE folder_id = ?1)""",
                folder_id,
            )
        )

    def is_unread_document(self, document_id: str) -> bool:
        return bool(
            self._database.value(
                """SELECT 1 FROM documents WHERE id = ?1
                   AND NOT EXISTS (SELECT 1 FROM document_files WHERE document_id = ?1)""",
                document_id,
            )
        )

    def document_ids(self, folder: Folder) -> list[str]:
        return self._database.column("SELECT id FROM documents WHERE folder_id = ?", folder.id)

    def describe(self, folder: Folder) -> FollowedFolder:
        ((files, passages),) = self._database.run(
            """SELECT count(*) FILTER (WHERE problem IS NULL),
                      total((SELECT count(*) FROM document_passages WHERE document_id = documents.id))
               FROM documents LEFT JOIN document_files ON document_id = id WHERE folder_id = ?""",
            folder.id,
        )
        problems = self._database.run(
            """SELECT path, problem FROM documents JOIN document_files ON document_id = id
               WHERE folder_id = ? AND problem NOT NULL ORDER BY path""",
            folder.id,
        )
        unreadable = tuple(Unreadable(path, problem) for path, problem in problems)
        return FollowedFolder(folder.path, folder.diary, files, int(passages), unreadable)
