"""The profile: the facts that are always in the model's view."""

from collections.abc import Sequence
from typing import get_args

from psyche.mnemosyne.database.connection import Database, json_list
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.records import Records
from psyche.mnemosyne.facts.facts import Facts
from psyche.phrases import profile_line
from psyche.types.knowledge import Subject
from psyche.types.messages import Memory

_CONFIDENT_FROM = 0.7
_MAX_FACT_CHARACTERS = 200
_BYTES_PER_TOKEN = 3
"""Tokens are estimated, so that the profile is the same whether or not a model is loaded."""
_FEWEST_TOKENS_PER_FACT = 8


class Profile:
    def __init__(self, database: Database, records: Records, facts: Facts, memories: Memories) -> None:
        """The facts and memories may be another store's."""
        self._database = database
        self._records = records
        self._facts = facts
        self._memories = memories

    def choose(self, persona: str | None, room: int) -> list[Memory]:
        """What fits in `room` tokens, by subject: any facts that the user put in, and the best others."""
        candidates = self._facts.for_profile(room // _FEWEST_TOKENS_PER_FACT, persona)
        choices, chosen = self._facts.profile_choices(), []
        for fact in self._memories.get(candidates).values():
            size = len(profile_line(fact).encode()) / _BYTES_PER_TOKEN
            if size <= room and (choices.get(fact.id) or _is_sure_and_short(fact)):
                chosen.append(fact)
                room -= round(size)
        return sorted(chosen, key=lambda fact: get_args(Subject).index(fact.subject or "other"))

    def of(self, episode_id: str) -> list[Memory]:
        """The profile as it was frozen for an episode, without what was since rejected or forgotten."""
        ids = self._database.column(
            "SELECT memory_id FROM context_facts WHERE episode_id = ? ORDER BY rowid", episode_id
        )
        return [
            fact
            for fact in self._memories.get(ids).values()
            if fact.belief and fact.belief.status != "rejected"
        ]

    def freeze(self, episode_id: str, fact_ids: Sequence[str]) -> None:
        with self._database.transaction():
            self._records.allow_citing(fact_ids)
            self._database.run("DELETE FROM context_facts WHERE episode_id = ?", episode_id)
            self._database.run(
                "INSERT INTO context_facts (episode_id, memory_id) SELECT ?, value FROM json_each(?)",
                episode_id,
                json_list(fact_ids),
            )

    def is_users_choice(self, fact: Memory) -> bool:
        """Whether the user wrote or confirmed a fact, or put it in the profile."""
        vouched_for = fact.belief is not None and (fact.belief.author == "user" or fact.belief.confirmed)
        return vouched_for or self._facts.profile_choices().get(fact.id, False)

    def must_leave(self, fact: Memory) -> bool:
        """Whether a fact is no longer current, or the user has taken it out of the profile."""
        current = fact.belief is not None and (fact.belief.status == "current" or _is_doubted_health(fact))
        return not (current and self._facts.profile_choices().get(fact.id, True))


def _is_sure_and_short(fact: Memory) -> bool:
    sure = fact.belief is not None and fact.belief.confidence >= _CONFIDENT_FROM
    return (sure or _is_doubted_health(fact)) and len(fact.text) <= _MAX_FACT_CHARACTERS


def _is_doubted_health(fact: Memory) -> bool:
    return fact.subject == "health" and fact.belief is not None and fact.belief.status == "doubted"
