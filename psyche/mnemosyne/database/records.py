"""Records: messages, summaries, facts, events, dreams and topics, and which was made from which.

Every row that belongs to a record, or cites one, has a cascading foreign key to the `records` table. So a
new kind of record is deleted, with all that hangs on it, as soon as its migration declares those keys.
"""

import functools
from collections.abc import Collection, Iterable

from psyche.mnemosyne.database.connection import Database, json_list

_NOT_MADE_FROM_TEXT = ("pins", "context_facts", "sources", "evidence", "passages", "passage_backlog")
"""Tables that `detach` leaves alone. The first three hold only ids, and the rest are changed by rules of
their own: `Facts.withdraw` and `Passages.set`.
"""


class Records:
    def __init__(self, database: Database) -> None:
        self._database = database

    @functools.cached_property
    def references(self) -> list[tuple[str, str]]:
        """Each table and column that has a foreign key to `records`, as the schema declares them."""
        rows = self._database.run(
            """SELECT tables.name, keys."from"
               FROM sqlite_schema AS tables, pragma_foreign_key_list(tables.name) AS keys
               WHERE tables.type = 'table' AND keys."table" = 'records'"""
        )
        return [(table, column) for table, column in rows]

    def allow_citing(self, ids: Iterable[str]) -> None:
        """Lets rows refer to these ids even if this store does not hold the records themselves."""
        self._database.run(
            "INSERT OR IGNORE INTO records (id) SELECT value FROM json_each(?)", json_list(ids)
        )

    def link(self, derived_id: str, source_ids: Iterable[str]) -> None:
        """Says what a record was made from."""
        source_ids = list(source_ids)
        self.allow_citing(source_ids)
        self._database.run(
            "INSERT OR IGNORE INTO sources (derived_id, source_id) SELECT ?, value FROM json_each(?)",
            derived_id,
            json_list(source_ids),
        )

    def sources(self, derived_id: str) -> list[str]:
        return self._database.column(
            "SELECT source_id FROM sources WHERE derived_id = ? ORDER BY rowid", derived_id
        )

    def derived_from(self, ids: Iterable[str]) -> set[str]:
        """The records that cannot stand without these, however indirectly they were made from them.

        A reply can stand, because it is part of the conversation and the user decides about each. So can a
        fact that another message, or the user's own word, supports.
        """
        return set(
            self._database.column(
                """WITH RECURSIVE
                       given (id) AS (SELECT value FROM json_each(?)),
                       gone (id) AS (
                           SELECT id FROM given
                           UNION SELECT derived_id FROM gone JOIN sources ON sources.source_id = gone.id
                           WHERE NOT EXISTS (SELECT 1 FROM messages WHERE messages.id = derived_id)
                           AND NOT EXISTS (SELECT 1 FROM evidence WHERE fact_id = derived_id
                                           AND log_odds > 0 AND evidence.source_id NOT IN given))
                   SELECT id FROM gone EXCEPT SELECT id FROM given""",
                json_list(ids),
            )
        )

    def detach(self, ids: Iterable[str]) -> None:
        """Deletes the rows that were made from these records' text, such as appraisals and names."""
        ids_json = json_list(ids)
        for table, column in self.references:
            if column != "id" and table not in _NOT_MADE_FROM_TEXT:
                self._database.run(
                    f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", ids_json
                )

    def delete_for_good(self, ids: Collection[str]) -> None:
        """Deletes just these records, and leaves tombstones so that no import brings them back."""
        self._database.run("INSERT OR IGNORE INTO tombstones SELECT value FROM json_each(?)", json_list(ids))
        self.delete(ids)

    def delete(self, ids: Iterable[str]) -> None:
        """Deletes these records and their own rows. `forgetting.removal` also takes what was made of them."""
        self._database.run("DELETE FROM records WHERE id IN (SELECT value FROM json_each(?))", json_list(ids))
