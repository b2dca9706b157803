"""Messages, kept word for word."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

from psyche.messages import Excerpt, Message
from psyche.mnemosyne.database import Database, json_list, stamp
from psyche.mnemosyne.memories import Memories
from psyche.mnemosyne.passages import Passages


class Messages:
    def __init__(self, database: Database, memories: Memories, passages: Passages) -> None:
        self._database = database
        self._memories = memories
        self._passages = passages

    def end(self, episode_id: str) -> int:
        """The position of the next message."""
        last = self._database.value("SELECT max(position) FROM messages WHERE episode_id = ?", episode_id)
        return 0 if last is None else int(last) + 1

    def save(self, message: Message, *, streaming: bool = False, sources: Sequence[str] = ()) -> None:
        """Adds or updates a message. It can be recalled once it is saved with `streaming` off."""
        with self._database.transaction():
            self._database.run(
                """INSERT INTO messages (id, episode_id, position, role, content,
                                         thought, status, origin, created_at, streaming)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT (id) DO UPDATE SET content = excluded.content, thought = excluded.thought,
                                                  status = excluded.status, streaming = excluded.streaming""",
                *(message.id, message.episode_id, message.position, message.role, message.content),
                *(message.thought, message.status, message.origin, stamp(message.created_at), streaming),
            )
            self._database.run(
                "UPDATE episodes SET active_at = max(active_at, ?) WHERE id = ?",
                *(stamp(message.created_at), message.episode_id),
            )
            self._memories.link(message.id, sources)
            if not streaming:
                self._passages.set(message.id, "" if message.status == "discarded" else message.content)

    def save_note(self, message: Message) -> None:
        with self._database.transaction():
            for excerpt in message.recalled:
                self._database.run(
                    "INSERT INTO notes VALUES (?, ?, ?, ?)",
                    *(message.id, excerpt.memory.id, excerpt.start, excerpt.stop),
                )

    def between(self, episode_id: str, start: int, stop: int | None = None) -> list[Message]:
        """Leaves out those that were discarded."""
        rows = self._database.run(
            """SELECT * FROM messages
               WHERE episode_id = ? AND position >= ? AND position < ? AND status != 'discarded'
               ORDER BY position""",
            *(episode_id, start, self.end(episode_id) if stop is None else stop),
        )
        notes = self._notes([row["id"] for row in rows])
        return [_message(row, notes.get(row["id"], ())) for row in rows]

    def settle_abandoned(self) -> None:
        """Makes the replies that a crash cut short recallable."""
        for row in self._database.run("SELECT * FROM messages WHERE streaming"):
            self.save(_message(row, ()))

    def _notes(self, message_ids: Sequence[str]) -> dict[str, list[Excerpt]]:
        rows = self._database.run(
            "SELECT * FROM notes WHERE message_id IN (SELECT value FROM json_each(?)) ORDER BY rowid",
            json_list(message_ids),
        )
        memories = self._memories.get(row["memory_id"] for row in rows)
        notes: dict[str, list[Excerpt]] = {}
        for message_id, memory_id, start, stop in rows:
            if memory_id in memories:
                notes.setdefault(message_id, []).append(Excerpt(memories[memory_id], start, stop))
        return notes


def _message(row: sqlite3.Row, recalled: Sequence[Excerpt]) -> Message:
    return Message(
        id=row["id"],
        episode_id=row["episode_id"],
        position=row["position"],
        role=row["role"],
        content=row["content"],
        created_at=datetime.fromisoformat(row["created_at"]),
        origin=row["origin"],
        status=row["status"],
        thought=row["thought"],
        recalled=tuple(recalled),
    )
