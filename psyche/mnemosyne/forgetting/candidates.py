"""Finding every place where something that is to be forgotten may still be said."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import Database, json_list
from psyche.mnemosyne.database.passages import Passages
from psyche.types.messages import ForgetCandidate

_DISTINCTIVE_CHARACTERS = 12
"""Shorter text, such as "ok", is found inside messages that have nothing to do with it."""
_OPENING_CHARACTERS = 200
_LIKENESS = 0.6
_COMPARED = 200
_REPEATS = "repeats it"


def with_derived(database: Database, ids: Iterable[str]) -> set[str]:
    """Replies are not followed. They are part of the conversation, so the user decides about each."""
    return set(
        database.column(
            """WITH RECURSIVE gone (id) AS (
                   SELECT value FROM json_each(?)
                   UNION SELECT derived_id FROM sources JOIN gone ON source_id = gone.id
                   WHERE NOT EXISTS (SELECT 1 FROM messages WHERE messages.id = derived_id))
               SELECT id FROM gone""",
            json_list(ids),
        )
    )


class ForgetCandidates:
    def __init__(self, database: Database, passages: Passages) -> None:
        self._database = database
        self._passages = passages

    def get(self, record_id: str) -> ForgetCandidate:
        return self._described({record_id: ""})[0]

    def of(self, record_id: str, words: str = "") -> list[ForgetCandidate]:
        """The thing itself, then what forgetting it would leave behind.

        If it was found by some `words` in it, what repeats only its other parts is not likely to be meant.
        """
        itself = self.get(record_id)
        gone = with_derived(self._database, [record_id])
        reasons = dict.fromkeys(self._repeating(itself.text), _REPEATS)
        if itself.kind == "fact":
            sources = self._database.column("SELECT source_id FROM sources WHERE derived_id = ?", record_id)
            reasons |= dict.fromkeys(sources, "is what it was noted from")
        for episode_id, title in self._database.run(
            "SELECT e.id, title FROM messages AS m JOIN episodes AS e ON e.id = episode_id WHERE m.id = ?",
            record_id,
        ):
            if title and keywords.overlap(title, itself.text):
                reasons[episode_id] = "heads its episode"
        reasons |= dict.fromkeys(self._replies(gone), "answered or recalled it")
        return [itself] + [
            replace(candidate, reason="is like something that holds those words", likely=False)
            if words and candidate.reason == _REPEATS and not keywords.overlap(candidate.text, words)
            else candidate
            for candidate in self._described({id_: why for id_, why in reasons.items() if id_ not in gone})
        ]

    def holding(self, text: str) -> list[ForgetCandidate]:
        """Whatever has these very words in it, even in a thought, an attached file or a tool's output."""
        return self._described(dict.fromkeys(self._holding(text), "holds those words"))

    def _replies(self, ids: set[str]) -> list[str]:
        """An imported reply records no sources, so it is known by its place."""
        return self._database.column(
            """SELECT derived_id FROM sources WHERE source_id IN (SELECT value FROM json_each(?1))
               UNION SELECT reply.id FROM json_each(?1) CROSS JOIN messages AS said ON said.id = value
               CROSS JOIN messages AS reply
                   ON reply.episode_id = said.episode_id AND reply.position = said.position + 1
               WHERE reply.role = 'assistant'""",
            json_list(ids),
        )

    def _repeating(self, text: str) -> list[str]:
        alike = self._passages.get(self._passages.matching(keywords.terms(text), _COMPARED))
        ids = [passage.memory_id for passage in alike if keywords.overlap(passage.text, text) >= _LIKENESS]
        distinctive = len(text) >= _DISTINCTIVE_CHARACTERS
        return ids + (self._holding(text[:_OPENING_CHARACTERS].strip(" \n.!")) if distinctive else [])

    def _holding(self, text: str) -> list[str]:
        return self._database.column(
            """SELECT id FROM traces WHERE holds(text, ?1)
               UNION SELECT id FROM messages WHERE holds(thought || ' ' || coalesce(name, ''), ?1)
               UNION SELECT facts.id FROM facts, json_each(tags) WHERE holds(value, ?1)
               UNION SELECT message_id FROM attachments WHERE holds(name || ' ' || text, ?1)
               UNION SELECT message_id FROM tool_calls
               WHERE holds(coalesce(output, ''), ?1)
                  OR EXISTS (SELECT 1 FROM json_tree(arguments) WHERE type = 'text' AND holds(value, ?1))""",
            text,
        )

    def _described(self, reasons: Mapping[str, str]) -> list[ForgetCandidate]:
        rows = self._database.run(
            """SELECT id, kind, text, created_at FROM traces WHERE id IN (SELECT value FROM json_each(?))
               ORDER BY created_at""",
            json_list(reasons),
        )
        return [
            ForgetCandidate(id_, kind, text, datetime.fromisoformat(at), reasons[id_])
            for id_, kind, text, at in rows
        ]
