"""What to offer a user who wants to forget something: every place where it may still be said."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from psyche.batches import in_batches, let_others_run
from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import json_list
from psyche.mnemosyne.store.store import Store
from psyche.types.errors import InputError
from psyche.types.messages import ForgetCandidate

_DISTINCTIVE_CHARACTERS = 12
"""Shorter text, such as "ok", is found inside messages that have nothing to do with it."""

_OPENING_CHARACTERS = 200
_SAME_WORDS = 0.6
_COMPARED = 200
_COMPARED_CHARACTERS = 4000
"""Of a longer text, only the start is compared with others. Each comparison reads it again."""
_TERMS = 10
_FEW_MEMORIES = 3
_SCANNED_AT_ONCE = 500
_REPEATS = "repeats it"


@dataclass(frozen=True)
class ForgetCandidates:
    store: Store

    async def get(self, record_id: str) -> ForgetCandidate:
        for candidate in await self._described({record_id: ""}):
            return candidate
        raise InputError("That memory no longer exists.")

    async def of(self, record_id: str, words: str = "") -> list[ForgetCandidate]:
        """The record itself, then what forgetting it would leave behind.

        If the record was found by some `words` in it, what repeats only its other parts is marked unlikely.
        """
        store, itself = self.store, await self.get(record_id)
        opening = itself.text[:_COMPARED_CHARACTERS]
        reasons = dict.fromkeys(await self._repeating(opening), _REPEATS)
        gone = {record_id, *store.records.derived_from([record_id])}
        if itself.kind in ("fact", "event", "reminder"):
            reasons |= dict.fromkeys(store.records.sources(record_id), "is what it was noted from")
        for episode_id, title in store.database.run(
            "SELECT e.id, title FROM messages AS m JOIN episodes AS e ON e.id = episode_id WHERE m.id = ?",
            record_id,
        ):
            if title and keywords.overlap(title, opening):
                reasons[episode_id] = "heads its episode"
        reasons |= dict.fromkeys(self._replies(gone), "answered or recalled it")
        others = await self._described({id_: why for id_, why in reasons.items() if id_ not in gone})
        crowded = self._replies_with_crowded_notes(gone)

        def judged(other: ForgetCandidate) -> ForgetCandidate:
            if words and other.reason == _REPEATS and not _has_every_keyword(other.text, words):
                return replace(other, reason="is like something that holds those words", likely=False)
            if other.id in crowded and not keywords.overlap(other.text, opening):
                return replace(other, reason="had it in view, among others", likely=False)
            return other

        return [itself, *map(judged, others)]

    async def holding(self, text: str) -> list[ForgetCandidate]:
        """Whatever has these very words in it, even in a thought, an attached file or a tool's output."""
        return await self._described(dict.fromkeys(await self._holding(text), "holds those words"))

    def _replies(self, ids: set[str]) -> list[str]:
        """The replies that answered or recalled these. An imported one is known only by its position."""
        return self.store.database.column(
            """SELECT derived_id FROM sources JOIN messages ON messages.id = derived_id
               WHERE sources.source_id IN (SELECT value FROM json_each(?1))
               UNION SELECT reply.id FROM json_each(?1) CROSS JOIN messages AS said ON said.id = value
               CROSS JOIN messages AS reply
                   ON reply.episode_id = said.episode_id AND reply.position = said.position + 1
               WHERE reply.role = 'assistant'""",
            json_list(ids),
        )

    def _replies_with_crowded_notes(self, ids: set[str]) -> set[str]:
        """The replies whose notes held one of these among many memories, most of which a reply never uses."""
        return set(
            self.store.database.column(
                """SELECT derived_id FROM sources AS noted JOIN notes ON message_id = noted.source_id
                   WHERE derived_id IN (
                       SELECT derived_id FROM sources WHERE source_id IN (SELECT value FROM json_each(?1)))
                   AND EXISTS (SELECT 1 FROM messages WHERE id = derived_id)
                   GROUP BY derived_id
                   HAVING count(*) > ?2 AND message_id NOT IN (SELECT value FROM json_each(?1))""",
                json_list(ids),
                _FEW_MEMORIES,
            )
        )

    async def _repeating(self, text: str) -> list[str]:
        passages = self.store.passages
        await let_others_run()
        alike = passages.get(
            passages.matching(await passages.rarest(keywords.terms(text), _TERMS), _COMPARED)
        )
        await let_others_run()
        ids = [passage.memory_id for passage in alike if keywords.overlap(passage.text, text) >= _SAME_WORDS]
        if len(text) >= _DISTINCTIVE_CHARACTERS:
            ids += await self._holding(text[:_OPENING_CHARACTERS].strip(" \n.!"))
        return ids

    async def _holding(self, text: str) -> list[str]:
        """Reads every record, a range of ids at a time. The keyword index lacks thoughts, files and tools."""
        await let_others_run()
        database, found = self.store.database, []
        every_id = database.column("SELECT id FROM records UNION SELECT id FROM episodes ORDER BY id")
        async for ids in in_batches(every_id, _SCANNED_AT_ONCE):
            found += database.column(
                """SELECT id FROM forgettable WHERE id BETWEEN ?2 AND ?3 AND holds(text, ?1)
                   UNION SELECT id FROM messages
                   WHERE id BETWEEN ?2 AND ?3 AND holds(thought || ' ' || coalesce(name, ''), ?1)
                   UNION SELECT facts.id FROM facts, json_each(tags)
                   WHERE facts.id BETWEEN ?2 AND ?3 AND holds(value, ?1)
                   UNION SELECT message_id FROM attachments
                   WHERE message_id BETWEEN ?2 AND ?3 AND holds(name || ' ' || text, ?1)
                   UNION SELECT message_id FROM tool_calls
                   WHERE message_id BETWEEN ?2 AND ?3 AND (holds(coalesce(output, ''), ?1) OR EXISTS (
                       SELECT 1 FROM json_tree(arguments) WHERE type = 'text' AND holds(value, ?1)))""",
                text,
                ids[0],
                ids[-1],
            )
        return found

    async def _described(self, reasons: Mapping[str, str]) -> list[ForgetCandidate]:
        """Oldest first, and without any that are gone."""
        candidates: list[ForgetCandidate] = []
        async for ids in in_batches(reasons):
            candidates += (
                ForgetCandidate(id_, kind, text, datetime.fromisoformat(created_at), reasons[id_])
                for id_ in ids
                for kind, text, created_at in self.store.database.run(
                    "SELECT kind, text, created_at FROM forgettable WHERE id = ?", id_
                )
            )
        return sorted(candidates, key=lambda candidate: candidate.created_at)


def _has_every_keyword(text: str, words: str) -> bool:
    return all(keywords.holds(text, forms[-1]) for forms in keywords.terms(words))
