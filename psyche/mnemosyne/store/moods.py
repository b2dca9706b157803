"""The log of Psyche's mood."""

from datetime import datetime

from psyche.mnemosyne.database.connection import Database, stamp
from psyche.types.feelings import Mood, MoodPoint
from psyche.types.messages import new_id


class Moods:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, point: MoodPoint, source_id: str | None) -> None:
        """Logs a change of mood. The row is deleted when the record that caused it is forgotten."""
        self._database.run(
            """INSERT INTO moods (id, valence, arousal, cause, source_id, created_at)
               VALUES (?, ?, ?, ?, ?, ?)""",
            new_id(),
            point.mood.valence,
            point.mood.arousal,
            point.cause,
            source_id,
            stamp(point.at),
        )

    def any_caused_by(self, source_id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM moods WHERE source_id = ? LIMIT 1", source_id))

    def latest(self, until: datetime, count: int = 1) -> list[MoodPoint]:
        """The latest changes of mood up to a time, newest first."""
        rows = self._database.run(
            """SELECT valence, arousal, cause, created_at FROM moods WHERE created_at <= ?
               ORDER BY created_at DESC, rowid DESC LIMIT ?""",
            stamp(until),
            count,
        )
        return [
            MoodPoint(Mood(valence, arousal), cause, datetime.fromisoformat(at))
            for valence, arousal, cause, at in rows
        ]
