"""The user's corrections to people and things: merging, splitting, renaming and rejecting."""

from collections.abc import Collection, Sequence

from psyche.mnemosyne.database.connection import Database, json_list
from psyche.mnemosyne.facts import relation_labels as labels
from psyche.types.knowledge import Entity, Relation
from psyche.types.messages import new_id

_SOURCES = "SELECT source_id FROM relations WHERE entity_id = ?1"
_MESSAGES = f"{_SOURCES} UNION SELECT source_id FROM evidence WHERE fact_id IN ({_SOURCES})"


class EntityEdits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def merge(self, entity_id: str, into_id: str) -> None:
        """Moves all that is known of one entity to another, whose names stay first, and deletes the first."""
        run = self._database.run
        with self._database.transaction():
            run("UPDATE OR IGNORE relations SET entity_id = ?2 WHERE entity_id = ?1", entity_id, into_id)
            run("UPDATE relations SET subject_id = ?2 WHERE subject_id = ?1", entity_id, into_id)
            for table, columns in (
                ("aliases", "name, source_id"),
                ("typed_names", "name"),
                ("mentions", "message_id, stage"),
            ):
                run(
                    f"""INSERT OR IGNORE INTO {table} (entity_id, {columns})
                        SELECT ?2, {columns} FROM {table} WHERE entity_id = ?1 ORDER BY rowid""",
                    entity_id,
                    into_id,
                )
            run("INSERT OR IGNORE INTO tombstones (id) VALUES (?)", entity_id)
            run("DELETE FROM entities WHERE id = ?", entity_id)

    def split(self, entity: Entity, relations: Sequence[Relation]) -> str:
        """Gives these relations' receipts to a new entity, and returns its id.

        What remains gets a new id too. The old id has a tombstone, so an older export cannot undo the split.
        """
        run, other_id, rest_id = self._database.run, new_id(), new_id()
        chosen = {(one.subject, labels.key(one.label), quote) for one in relations for quote in one.receipts}
        with self._database.transaction():
            run("INSERT INTO entities (id, kind) VALUES (?1, ?3), (?2, ?3)", other_id, rest_id, entity.kind)
            rows = run("SELECT rowid, subject_id, label, quote FROM relations WHERE entity_id = ?", entity.id)
            for rowid, subject, label, quote in rows:
                if (subject, labels.key(label), quote) in chosen:
                    run("UPDATE relations SET entity_id = ? WHERE rowid = ?", other_id, rowid)
            self._share_out(entity.id, other_id)
            self.merge(entity.id, rest_id)
        return other_id

    def rename(self, entity_id: str, name: str) -> None:
        """Replaces the names that the user typed before. An empty name leaves only those that were said."""
        with self._database.transaction():
            self._database.run("DELETE FROM typed_names WHERE entity_id = ?", entity_id)
            if name:
                self._database.run("INSERT INTO typed_names (entity_id, name) VALUES (?, ?)", entity_id, name)

    def set_rejected(self, entity_id: str, *, rejected: bool) -> None:
        if rejected:
            self._database.run("INSERT OR IGNORE INTO rejected_entities (entity_id) VALUES (?)", entity_id)
        else:
            self._database.run("DELETE FROM rejected_entities WHERE entity_id = ?", entity_id)

    def _share_out(self, entity_id: str, other_id: str) -> None:
        """Lets names, mentions and dependants follow the receipts that have moved to the other entity.

        Both entities keep a name or mention whose source they both cite.
        """
        for table, source, column, query in (
            ("aliases", "source_id", "name", _SOURCES),
            ("mentions", "message_id", "stage", _MESSAGES),
        ):
            self._database.run(
                f"""INSERT INTO {table} (entity_id, {source}, {column})
                    SELECT ?, {source}, {column} FROM {table}
                    WHERE entity_id = ? AND {source} IN (SELECT value FROM json_each(?)) ORDER BY rowid""",
                other_id,
                entity_id,
                json_list(self._database.column(query, other_id)),
            )
            self._database.run(
                f"DELETE FROM {table} WHERE entity_id = ? AND {source} IN (SELECT value FROM json_each(?))",
                entity_id,
                json_list(self._cited_only_by(other_id, entity_id, query)),
            )
        self._database.run(
            """UPDATE relations SET subject_id = ?
               WHERE subject_id = ? AND source_id IN (SELECT value FROM json_each(?))""",
            other_id,
            entity_id,
            json_list(self._cited_only_by(other_id, entity_id, _SOURCES)),
        )

    def _cited_only_by(self, entity_id: str, not_by_id: str, query: str) -> Collection[str]:
        return set(self._database.column(query, entity_id)) - set(self._database.column(query, not_by_id))
