"""The facts that an episode opens with."""

from collections.abc import Sequence

from psyche.mnemosyne.database.connection import Database, json_list
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.records import Records
from psyche.mnemosyne.facts.facts import Facts
from psyche.types.messages import Memory

_CONFIDENT_FROM = 0.7
_MAX_FACT_CHARACTERS = 200


class Profile:
    def __init__(self, database: Database, records: Records, facts: Facts, memories: Memories) -> None:
        """The facts and memories may be another store's."""
        self._database = database
        self._records = records
        self._facts = facts
        self._memories = memories

    def choose(self, persona: str | None = None, count: int = 12) -> list[Memory]:
        """The surest and most important facts, best first."""
        surest = self._memories.get(self._facts.surest(2 * count, persona)).values()
        confident = (fact for fact in surest if fact.belief and fact.belief.confidence >= _CONFIDENT_FROM)
        return [fact for fact in confident if len(fact.text) <= _MAX_FACT_CHARACTERS][:count]

    def of(self, episode_id: str) -> list[Memory]:
        """As it was frozen, but for what the user has since rejected or forgotten."""
        ids = self._database.column(
            "SELECT memory_id FROM context_facts WHERE episode_id = ? ORDER BY rowid", episode_id
        )
        return [
            fact
            for fact in self._memories.get(ids).values()
            if fact.belief and fact.belief.status != "rejected"
        ]

    def freeze(self, episode_id: str, fact_ids: Sequence[str]) -> None:
        self._records.allow_citing(fact_ids)
        self._database.run(
            "INSERT OR IGNORE INTO context_facts (episode_id, memory_id) SELECT ?, value FROM json_each(?)",
            episode_id,
            json_list(fact_ids),
        )
