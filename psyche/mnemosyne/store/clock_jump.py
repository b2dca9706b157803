"""Mending the dates that were written while the clock was years ahead."""

from datetime import UTC, datetime, timedelta

from psyche.mnemosyne.database.connection import Database, stamp

_PLAUSIBLE_FROM = datetime(2026, 1, 1, tzinfo=UTC)
"""Psyche is no older than this. An earlier clock has been reset, and is itself the one that is wrong."""
_JUMP = timedelta(days=366)
_DATED = (
    ("messages", "created_at", "origin != 'import'"),
    ("episodes", "created_at", "NOT imported"),
    ("episodes", "active_at", "NOT imported"),
    *(
        (table, "created_at", "TRUE")
        for table in ("facts", "summaries", "dreams", "moods", "operations", "events", "event_times")
    ),
)


def mend(database: Database, now: datetime) -> None:
    """Dates them just before now, in their order, so that whatever is said next counts as later.

    It does so only if all the messages that are ahead of the clock are over a year ahead. If some are
    nearer, the clock may just have been set back, and the dates may be right.
    """
    nearest = database.value(
        "SELECT min(created_at) FROM messages WHERE created_at > ? AND origin != 'import'", stamp(now)
    )
    if nearest is None or now < _PLAUSIBLE_FROM or datetime.fromisoformat(nearest) < now + _JUMP:
        return
    with database.transaction():
        database.run("UPDATE events SET rung_at = NULL WHERE rung_at > ?", stamp(now + _JUMP))
        queries = (
            f"SELECT {column} FROM {table} WHERE {column} > ?1 AND {own}" for table, column, own in _DATED
        )
        wrong = database.column(f"{' UNION '.join(queries)} ORDER BY 1 DESC", stamp(now + _JUMP))
        for place, written in enumerate(wrong, 1):
            mended = stamp(now - timedelta(microseconds=place))
            for table, column, own in _DATED:
                database.run(f"UPDATE {table} SET {column} = ? WHERE {column} = ? AND {own}", mended, written)
