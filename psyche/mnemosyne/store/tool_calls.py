"""Tool calls, with their results."""

import json
from collections import defaultdict
from collections.abc import Iterable

from psyche.mnemosyne.database.connection import Database, json_list
from psyche.text import well_formed
from psyche.types.calls import ToolCall, ToolResult


class ToolCalls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, message_id: str, call: ToolCall) -> None:
        self._database.run(
            """INSERT OR IGNORE INTO tool_calls (id, message_id, name, arguments, fault)
               VALUES (?, ?, ?, ?, ?)""",
            call.id,
            message_id,
            call.name,
            json.dumps(call.arguments, ensure_ascii=False),
            call.fault,
        )

    def report(self, call_id: str, result: ToolResult) -> None:
        self._database.run(
            "UPDATE tool_calls SET outcome = ?, summary = ?, output = ?, seconds = ? WHERE id = ?",
            result.outcome,
            well_formed(result.summary),
            well_formed(result.output),
            result.seconds,
            call_id,
        )

    def erase_recalls_from(self, folder_ids: Iterable[str]) -> None:
        """Empties the memory tool's results in the replies that cite these folders."""
        self._database.run(
            """UPDATE tool_calls SET output = ?, shown = NULL
               WHERE name = 'recall_memories' AND output NOT NULL AND message_id IN (
                   SELECT derived_id FROM sources JOIN folders ON folders.id = sources.source_id
                   WHERE folders.id IN (SELECT value FROM json_each(?)))""",
            "[This result quoted documents that have since been removed.]",
            json_list(folder_ids),
        )

    def latest_outcomes(self, count: int) -> list[str]:
        return self._database.column(
            "SELECT outcome FROM tool_calls WHERE outcome NOT NULL ORDER BY rowid DESC LIMIT ?", count
        )

    def show(self, call_id: str, characters: int) -> None:
        self._database.run("UPDATE tool_calls SET shown = ? WHERE id = ?", characters, call_id)

    def message_of(self, call_id: str) -> str | None:
        found: str | None = self._database.value("SELECT message_id FROM tool_calls WHERE id = ?", call_id)
        return found

    def of(self, message_ids: list[str]) -> defaultdict[str, list[ToolCall]]:
        calls = defaultdict(list)
        for row in self._database.run(
            "SELECT * FROM tool_calls WHERE message_id IN (SELECT value FROM json_each(?)) ORDER BY rowid",
            json_list(message_ids),
        ):
            result = row["outcome"] and ToolResult(
                row["outcome"], row["summary"], row["output"], row["seconds"]
            )
            call = ToolCall(
                row["name"], json.loads(row["arguments"]), row["fault"], result, row["shown"], row["id"]
            )
            calls[row["message_id"]].append(call)
        return calls
