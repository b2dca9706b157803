"""Episodes' topics, and the themes that run through them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from psyche.mnemosyne.database.connection import Database, json_list
from psyche.mnemosyne.database.records import Records
from psyche.types.knowledge import Theme, Topic
from psyche.types.messages import new_id

_FIELDS = "name, category, mentions, sentiment, context"


class Topics:
    def __init__(self, database: Database, records: Records) -> None:
        self._database = database
        self._records = records

    def set(self, episode_id: str, topics: Mapping[Topic, Sequence[str]]) -> None:
        """Replaces an episode's topics. Each topic maps to the ids of the messages that mention it."""
        with self._database.transaction():
            old = self._database.column("SELECT id FROM topics WHERE episode_id = ?", episode_id)
            self._records.delete_for_good(old)
            for topic, message_ids in topics.items():
                topic_id = new_id()
                self._database.run(
                    f"INSERT INTO topics (id, episode_id, {_FIELDS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
                    topic_id,
                    episode_id,
                    topic.name,
                    topic.category,
                    topic.mentions,
                    topic.sentiment,
                    topic.context,
                )
                self._records.link(topic_id, message_ids)

    def of(self, episode_id: str) -> list[Topic]:
        rows = self._database.run(
            f"SELECT {_FIELDS} FROM topics WHERE episode_id = ? ORDER BY rowid", episode_id
        )
        return [Topic(*row) for row in rows]

    def unclustered(self) -> tuple[str | None, dict[str, str]]:
        """The id of an episode whose topics have no theme yet, and each such topic's context by its id."""
        episode_id = self._database.value("SELECT episode_id FROM topics WHERE theme IS NULL LIMIT 1")
        rows = self._database.run(
            "SELECT id, context FROM topics WHERE theme IS NULL AND episode_id = ?", episode_id
        )
        return episode_id, dict(map(tuple, rows))

    def cluster(self, topic_id: str, similar_ids: Iterable[str]) -> None:
        """Gives a topic its theme.

        That is the theme of a topic with the same name, or else that of another episode's topic in the same
        category that cites one of the similar messages, or else a new one.
        """
        self._database.run(
            """UPDATE topics AS this SET theme = coalesce(
                   (SELECT theme FROM topics WHERE name = this.name COLLATE NOCASE AND theme NOT NULL),
                   (SELECT theme FROM json_each(?2) CROSS JOIN sources ON source_id = value
                    CROSS JOIN topics ON topics.id = derived_id
                    WHERE theme NOT NULL AND category = this.category AND episode_id != this.episode_id),
                   ?3)
               WHERE id = ?1""",
            topic_id,
            json_list(similar_ids),
            new_id(),
        )

    def themes(self, count: int) -> list[Theme]:
        """The themes with most topics first. A theme is named after a topic, so it has no text to erase."""
        members: dict[str, list[tuple[str, Topic]]] = defaultdict(list)
        for theme, episode_id, *fields in self._database.run(
            f"""SELECT coalesce(theme, topics.id), episode_id, {_FIELDS}
                FROM topics JOIN episodes ON episodes.id = episode_id ORDER BY active_at DESC, topics.rowid"""
        ):
            members[theme].append((episode_id, Topic(*fields)))
        return [_theme(topics) for topics in sorted(members.values(), key=len, reverse=True)[:count]]


def _theme(topics: list[tuple[str, Topic]]) -> Theme:
    mentions = Counter[str]()
    for _, topic in topics:
        mentions[topic.name] += topic.mentions
    category = Counter(topic.category for _, topic in topics).most_common(1)[0][0]
    return Theme(mentions.most_common(1)[0][0], category, tuple(topics))
