"""Messages, kept word for word."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.passages import Passages
from psyche.mnemosyne.database.records import Records
from psyche.mnemosyne.store.notes import Notes
from psyche.mnemosyne.store.tool_calls import ToolCalls
from psyche.types.documents import Abridgement
from psyche.types.errors import InputError
from psyche.types.messages import Attachment, Message


def make_room(database: Database, episode_id: str, position: int) -> None:
    # Positions must stay unique after each row's update, so they are moved by way of negative numbers.
    move = "UPDATE messages SET position = {} WHERE episode_id = ? AND position {}"
    database.run(move.format("-position - 1", ">= ?"), episode_id, position)
    database.run(move.format("-position", "< 0"), episode_id)


class Messages:
    def __init__(
        self, database: Database, records: Records, passages: Passages, calls: ToolCalls, notes: Notes
    ) -> None:
        self._database = database
        self._records = records
        self._passages = passages
        self._calls = calls
        self._notes = notes

    def end(self, episode_id: str) -> int:
        """The position of an episode's next message: after every other, and never among compacted ones."""
        position = self._database.value(
            """SELECT max(context_start, summarised_to,
                          (SELECT coalesce(max(position) + 1, 0) FROM messages WHERE episode_id = ?1))
               FROM episodes WHERE id = ?1""",
            episode_id,
        )
        return int(position or 0)

    def add(self, message: Message, *, streaming: bool = False) -> None:
        """Inserts a message at its position. Any queued messages at or after that position move up by one."""
        with self._database.transaction():
            make_room(self._database, message.episode_id, message.position)
            self.save(message, streaming=streaming)
            for attachment in message.attachments:
                self._database.run(
                    "INSERT INTO attachments (message_id, name, text) VALUES (?, ?, ?)",
                    message.id,
                    attachment.name,
                    attachment.text,
                )

    def save(self, message: Message, *, streaming: bool = False, sources: Sequence[str] = ()) -> None:
        """Inserts or updates a message. It can be recalled once it is saved with `streaming` off."""
        with self._database.transaction():
            self._database.run(
                """INSERT INTO messages (id, episode_id, position, role, content,
                                         thought, status, origin, created_at, streaming)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT (id) DO UPDATE SET content = excluded.content, thought = excluded.thought,
                                                  status = excluded.status, streaming = excluded.streaming""",
                message.id,
                message.episode_id,
                message.position,
                message.role,
                message.content,
                message.thought,
                message.status,
                message.origin,
                stamp(message.created_at),
                streaming,
            )
            self._database.run(
                "UPDATE episodes SET imported = imported AND ?, active_at = max(active_at, ?) WHERE id = ?",
                message.origin == "import",
                stamp(message.created_at),
                message.episode_id,
            )
            self._records.link(message.id, sources)
            for call in message.calls:
                self._calls.add(message.id, call)
            if not streaming:
                self._passages.set(message.id, "" if message.status == "discarded" else message.content)

    def exchange(self, user_message: Message) -> list[Message]:
        return self.between(
            user_message.episode_id, user_message.position, self.end_of_exchange(user_message)
        )

    def mark(self, messages: Sequence[Message], importance: float, *, important: bool) -> None:
        self._database.run(
            "UPDATE messages SET importance = ?, important = ? WHERE id IN (SELECT value FROM json_each(?))",
            importance,
            important,
            json_list(message.id for message in messages),
        )

    def mark_pasted(self, message: Message, texts: Iterable[str]) -> None:
        for text in texts:
            if (start := message.content.find(text)) >= 0:
                self._database.run(
                    "INSERT OR IGNORE INTO pastes (message_id, start, stop) VALUES (?, ?, ?)",
                    message.id,
                    start,
                    start + len(text),
                )

    def pasted(self, message_id: str) -> list[range]:
        rows = self._database.run("SELECT start, stop FROM pastes WHERE message_id = ?", message_id)
        return [range(*row) for row in rows]

    def fingerprint(self, message_id: str, hashes: Iterable[str]) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO fingerprints (hash, message_id) SELECT value, ? FROM json_each(?)",
            message_id,
            json_list(hashes),
        )

    def with_fingerprints(self, hashes: Iterable[str]) -> dict[str, Message]:
        """The message that each known hash stands for, even a discarded one."""
        rows = self._database.run(
            """SELECT hash, messages.* FROM json_each(?) CROSS JOIN fingerprints ON hash = value
               CROSS JOIN messages ON messages.id = message_id""",
            json_list(hashes),
        )
        return dict(zip((row["hash"] for row in rows), self._messages(rows), strict=True))

    def reply_ids(self, message_ids: Iterable[str]) -> list[str]:
        """The ids of the replies to these messages of the user's."""
        return self._database.column(
            """SELECT reply.id FROM json_each(?) CROSS JOIN messages AS asked ON asked.id = value
               CROSS JOIN messages AS reply ON reply.episode_id = asked.episode_id
               AND reply.position > asked.position AND reply.position < coalesce(
                   (SELECT min(position) FROM messages
                    WHERE episode_id = asked.episode_id AND position > asked.position AND role = 'user'),
                   1e18)""",
            json_list(message_ids),
        )

    def last_exchange(self, episode_id: str) -> list[Message]:
        """An episode's last message from the user and the replies to it, even if they were discarded."""
        return self._messages(
            self._database.run(
                """SELECT * FROM messages WHERE episode_id = ?1 AND position >= (
                       SELECT max(position) FROM messages WHERE episode_id = ?1 AND role = 'user')
                   ORDER BY position""",
                episode_id,
            )
        )

    def is_streaming(self, message_id: str) -> bool:
        return bool(self._database.value("SELECT streaming FROM messages WHERE id = ?", message_id))

    def save_mood_line(self, message_id: str, mood_line: str) -> None:
        self._database.run("UPDATE messages SET remark = ? WHERE id = ?", mood_line, message_id)

    def abridge(self, message_id: str, abridgement: Abridgement) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO abridgements (message_id, method, text, source_id) VALUES (?, ?, ?, ?)",
            message_id,
            abridgement.method,
            abridgement.text,
            abridgement.source_id,
        )

    def between(self, episode_id: str, start: int, stop: int | None = None) -> list[Message]:
        """An episode's messages from position `start` up to `stop`, leaving out those that were discarded."""
        rows = self._database.run(
            """SELECT * FROM messages
               WHERE episode_id = ? AND position >= ? AND position < ? AND status != 'discarded'
               ORDER BY position""",
            episode_id,
            start,
            self.end(episode_id) if stop is None else stop,
        )
        return self._messages(rows)

    def get(self, message_id: str) -> Message:
        found = self._messages(self._database.run("SELECT * FROM messages WHERE id = ?", message_id))
        if not found:
            raise InputError("That message no longer exists.")
        return found[0]

    def last_user_message(self, episode_id: str, before: int | None = None) -> Message | None:
        message_id = self._database.value(
            """SELECT id FROM messages
               WHERE episode_id = ? AND position < ? AND role = 'user' AND status != 'discarded'
               ORDER BY position DESC LIMIT 1""",
            episode_id,
            self.end(episode_id) if before is None else before,
        )
        return self.get(message_id) if message_id else None

    def end_of_exchange(self, user_message: Message) -> int:
        """The position after the last reply to a message of the user's."""
        following = self._database.value(
            "SELECT min(position) FROM messages WHERE episode_id = ? AND position > ? AND role = 'user'",
            user_message.episode_id,
            user_message.position,
        )
        return self.end(user_message.episode_id) if following is None else int(following)

    def prompts(self, count: int) -> list[str]:
        """What the user has sent, newest first and each once."""
        texts = self._database.column(
            """SELECT content FROM messages WHERE role = 'user' AND origin != 'import'
               ORDER BY rowid DESC LIMIT ?""",
            count,
        )
        return list(dict.fromkeys(texts))

    def last_heard(self) -> datetime | None:
        at = self._database.value(
            """SELECT created_at FROM messages WHERE role = 'user'
               AND id NOT IN (SELECT id FROM document_passages) ORDER BY created_at DESC LIMIT 1"""
        )
        return datetime.fromisoformat(at) if at else None

    def speakers(self) -> list[str]:
        return self._database.column("SELECT name FROM speakers")

    def holds(self, message_id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM messages WHERE id = ?", message_id))

    def finish_abandoned(self) -> None:
        """Makes the replies that a crash cut short recallable."""
        for message in self._messages(self._database.run("SELECT * FROM messages WHERE streaming")):
            self.save(message)

    def _messages(self, rows: Sequence[sqlite3.Row]) -> list[Message]:
        ids = [row["id"] for row in rows]
        recalled, dreams = self._notes.of(ids)
        agenda = self._notes.agenda_lines(ids)
        calls, attachments = self._calls.of(ids), defaultdict(list)
        for message_id, name, text in self._database.run(
            """SELECT message_id, name, text FROM attachments
               WHERE message_id IN (SELECT value FROM json_each(?)) ORDER BY rowid""",
            json_list(ids),
        ):
            attachments[message_id].append(Attachment(name, text))
        abridgements = {
            message_id: Abridgement(method, text, source_id)
            for message_id, method, text, source_id in self._database.run(
                """SELECT message_id, method, text, source_id FROM abridgements
                   WHERE message_id IN (SELECT value FROM json_each(?))""",
                json_list(ids),
            )
        }
        return [
            Message(
                id=row["id"],
                episode_id=row["episode_id"],
                position=row["position"],
                role=row["role"],
                content=row["content"],
                created_at=datetime.fromisoformat(row["created_at"]),
                origin=row["origin"],
                status=row["status"],
                thought=row["thought"],
                recalled=tuple(recalled.get(row["id"], ())),
                dreams=tuple(dreams.get(row["id"], ())),
                agenda=tuple(agenda.get(row["id"], ())),
                mood_line=row["remark"],
                attachments=tuple(attachments[row["id"]]),
                calls=tuple(calls[row["id"]]),
                abridgement=abridgements.get(row["id"]),
            )
            for row in rows
        ]
