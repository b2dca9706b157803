"""What each message's note holds. A note keeps references, so that it loses whatever is forgotten."""

from collections import defaultdict
from collections.abc import Sequence

from psyche.mnemosyne.database.connection import Database, json_list
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.records import Records
from psyche.mnemosyne.store.dream_journal import DreamJournal
from psyche.types.messages import AgendaLine, Dream, Excerpt, Memory, Message


class Notes:
    def __init__(
        self, database: Database, records: Records, memories: Sequence[Memories], dreams: DreamJournal
    ) -> None:
        """A private store's notes cite the lasting store's memories and dreams, and its own long texts."""
        self._database = database
        self._records = records
        self._memories = memories
        self._dreams = dreams

    def save(self, message: Message) -> None:
        rows = [
            (excerpt.memory.id, excerpt.start, excerpt.stop, excerpt.user_emotion, excerpt.annotation)
            for excerpt in message.recalled
        ]
        rows += [(dream.id, 0, len(dream.text), None, None) for dream in message.dreams]
        with self._database.transaction():
            self._records.allow_citing(message.noted_ids)
            self._database.run("DELETE FROM notes WHERE message_id = ?", message.id)
            for row in rows:
                self._database.run(
                    """INSERT INTO notes (message_id, memory_id, start, stop, felt, aside)
                       VALUES (?, ?, ?, ?, ?, ?)""",
                    message.id,
                    *row,
                )
            self._records.allow_citing(line.about_id for line in message.agenda)
            self._database.run("DELETE FROM agenda_lines WHERE message_id = ?", message.id)
            for line in message.agenda:
                self._database.run(
                    "INSERT OR IGNORE INTO agenda_lines (message_id, about_id, text) VALUES (?, ?, ?)",
                    message.id,
                    line.about_id,
                    line.text,
                )

    def agenda_lines(self, message_ids: Sequence[str]) -> dict[str, list[AgendaLine]]:
        lines = defaultdict(list)
        for message_id, about_id, text in self._database.run(
            """SELECT message_id, about_id, text FROM agenda_lines
               WHERE message_id IN (SELECT value FROM json_each(?)) ORDER BY rowid""",
            json_list(message_ids),
        ):
            lines[message_id].append(AgendaLine(about_id, text))
        return lines

    def of(self, message_ids: Sequence[str]) -> tuple[dict[str, list[Excerpt]], dict[str, list[Dream]]]:
        """The memories and the dreams in these messages' notes, each by the id of the message."""
        rows = self._database.run(
            """SELECT message_id, memory_id, start, stop, felt, aside FROM notes
               WHERE message_id IN (SELECT value FROM json_each(?)) ORDER BY rowid""",
            json_list(message_ids),
        )
        cited = [row["memory_id"] for row in rows]
        memories: dict[str, Memory] = {}
        for source in self._memories:
            memories |= source.get(id_ for id_ in cited if id_ not in memories)
        dreams = self._dreams.get(id_ for id_ in cited if id_ not in memories)
        recalled, dreamt = defaultdict(list), defaultdict(list)
        for message_id, id_, start, stop, user_emotion, annotation in rows:
            if id_ in memories:
                recalled[message_id].append(Excerpt(memories[id_], start, stop, user_emotion, annotation))
            elif id_ in dreams:
                dreamt[message_id].append(dreams[id_])
        return recalled, dreamt
