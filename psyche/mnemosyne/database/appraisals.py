"""Appraisals: the emotion read from each memory, with Psyche's mood at the time."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from statistics import fmean

from psyche.mnemosyne.database.connection import Database, stamp
from psyche.types.feelings import Appraisal, Emotion, Mood, Week
from psyche.types.messages import Message


class Appraisals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set(self, memory_id: str, appraisal: Appraisal, mood: Mood | None, *, provisional: bool) -> None:
        self._database.run(
            """INSERT OR REPLACE INTO appraisals (
                   memory_id, valence, arousal, dominance, novelty, self_relevance, emotion, second_emotion,
                   confidence, salience, provisional, mood_valence, mood_arousal)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            memory_id,
            appraisal.valence,
            appraisal.arousal,
            appraisal.dominance,
            appraisal.novelty,
            appraisal.self_relevance,
            appraisal.primary,
            appraisal.secondary,
            appraisal.confidence,
            appraisal.salience,
            provisional,
            mood.valence if mood else None,
            mood.arousal if mood else None,
        )

    def get(self, memory_id: str) -> tuple[Appraisal | None, Mood | None]:
        for *appraisal_fields, mood_valence, mood_arousal in self._database.run(
            """SELECT valence, arousal, dominance, novelty, self_relevance, emotion, second_emotion,
                      confidence, mood_valence, mood_arousal
               FROM appraisals WHERE memory_id = ?""",
            memory_id,
        ):
            mood = None if None in (mood_valence, mood_arousal) else Mood(mood_valence, mood_arousal)
            return Appraisal(*appraisal_fields), mood
        return None, None

    def ids_before(self, message: Message, within: timedelta, count: int) -> list[str]:
        """The ids of the user's messages shortly before this one, in any episode, newest first."""
        return self._database.column(
            """SELECT id FROM messages WHERE created_at BETWEEN ? AND ? AND id != ?
               AND role = 'user' AND status != 'discarded' ORDER BY created_at DESC LIMIT ?""",
            stamp(message.created_at - within),
            stamp(message.created_at),
            message.id,
            count,
        )

    def salient(self, since: datetime, least: float) -> list[str]:
        """The ids of the user's messages since a time with at least this salience, most salient first."""
        return self._database.column(
            """SELECT id FROM messages CROSS JOIN appraisals ON memory_id = id
               WHERE created_at > ? AND role = 'user' AND status != 'discarded' AND salience >= ?
               ORDER BY salience DESC""",
            stamp(since),
            least,
        )

    def strongest_feelings(self, since: datetime, before: datetime, count: int) -> list[str]:
        """The ids of the user's messages that show an emotion, the strongest and surest first."""
        return self._database.column(
            """SELECT id FROM messages CROSS JOIN appraisals ON memory_id = id
               WHERE created_at >= ? AND created_at < ? AND role = 'user' AND status != 'discarded'
               AND emotion != 'neutral' ORDER BY abs(valence) * confidence DESC LIMIT ?""",
            stamp(since),
            stamp(before),
            count,
        )

    def settled(self, memory_id: str) -> bool:
        return bool(
            self._database.value("SELECT NOT provisional FROM appraisals WHERE memory_id = ?", memory_id)
        )

    def weeks(self, since: datetime) -> list[Week]:
        """How the user sounded each week. Valence is weighted by salience, so trivia does not drown it."""
        weeks: dict[date, list[tuple[float, float, Emotion]]] = defaultdict(list)
        for at, valence, salience, emotion in self._database.run(
            """SELECT created_at, valence, salience, emotion FROM messages
               CROSS JOIN appraisals ON memory_id = id
               WHERE created_at >= ? AND role = 'user' AND status != 'discarded' ORDER BY created_at""",
            stamp(since),
        ):
            day = datetime.fromisoformat(at).astimezone().date()
            weeks[day - timedelta(day.weekday())].append((valence, salience, emotion))
        return [_week(monday, rows) for monday, rows in weeks.items()]


def _week(monday: date, rows: list[tuple[float, float, Emotion]]) -> Week:
    valences, saliences, emotions = zip(*rows, strict=True)
    emotion_counts = Counter(emotion for emotion in emotions if emotion != "neutral")
    valence = fmean(valences, [0.01 + salience for salience in saliences])
    commonest: Emotion = max(emotion_counts, key=emotion_counts.__getitem__, default="neutral")
    return Week(monday, len(rows), valence, commonest)
