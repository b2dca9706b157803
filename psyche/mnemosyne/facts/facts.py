"""Looking up facts: by their receipts, subject or words, and by whether they still hold."""

from collections.abc import Iterable
from dataclasses import dataclass

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import fts_quoted, json_list
from psyche.mnemosyne.facts.fact_changes import USER_HAD_A_SAY, FactChanges
from psyche.types.knowledge import Subject

_HELD = "status IN ('current', 'doubted')"


@dataclass(frozen=True)
class Outdated:
    """Words of a memory that no longer hold."""

    memory_id: str
    words: str
    successor: str | None
    hidden: bool
    """Whether this is a fact that the user rejected, or that a fuller one has taken in."""


class Facts(FactChanges):
    """The queries are defined here, and the methods that write are inherited."""

    def made_from(self, message_id: str) -> list[str]:
        """The ids of the facts that cite this message."""
        return self._database.column("SELECT fact_id FROM evidence WHERE source_id = ?", message_id)

    def citing(self, record_ids: Iterable[str]) -> list[str]:
        """The ids of the facts that quote any of these records."""
        return self._database.column(
            """SELECT DISTINCT fact_id FROM evidence
               WHERE source_id IN (SELECT value FROM json_each(?)) AND quote != ''""",
            json_list(record_ids),
        )

    def next_undescribed(self) -> str | None:
        """The id of the oldest fact without a subject, of those that the user wrote or has had a say in."""
        found: str | None = self._database.value(
            f"""SELECT id FROM beliefs WHERE subject IS NULL AND {_HELD} AND author != 'agent'
                AND {USER_HAD_A_SAY} ORDER BY created_at LIMIT 1"""
        )
        return found

    def settled_quotes(self, message_id: str) -> list[str]:
        """The message's words that are not to be learned from again.

        The user has confirmed or rejected the facts that quote them, or has forgotten what replaced those.
        """
        return self._database.column(
            """SELECT quote FROM evidence JOIN answered_facts ON id = fact_id
               WHERE source_id = ? AND log_odds > 0 AND (agreed NOT NULL OR successor_id = id)""",
            message_id,
        )

    def goals(self) -> list[str]:
        return self._database.column(f"SELECT id FROM beliefs WHERE kind = 'goal' AND {_HELD}")

    def contradicted_by(self, fact_ids: Iterable[str]) -> list[str]:
        """The ids of the facts that these have replaced, other than by saying more."""
        return self._database.column(
            """SELECT id FROM beliefs WHERE successor_id IN (SELECT value FROM json_each(?))
               AND status = 'superseded' AND log_odds < 0""",
            json_list(fact_ids),
        )

    def successors_of_those_from(self, message_id: str) -> list[str]:
        """The ids of the held facts that have replaced the facts made from a message."""
        return list(filter(None, map(self._held_successor, self.made_from(message_id))))

    def on_subject(self, subject: Subject | None, count: int) -> list[str]:
        """The ids of the newest held facts on a subject."""
        return self._database.column(
            f"SELECT id FROM beliefs WHERE subject = ? AND {_HELD} ORDER BY created_at DESC LIMIT ?",
            subject,
            count,
        )

    def sharing_words(self, text: str, count: int) -> list[str]:
        """The ids of the held or rejected facts that best match the text by keyword, except agents' facts."""
        words = " OR ".join(fts_quoted(form) for term in keywords.terms(text) for form in term)
        return self._database.column(
            """SELECT beliefs.id FROM passage_text CROSS JOIN passages ON passages.id = passage_text.rowid
               CROSS JOIN beliefs ON beliefs.id = memory_id
               WHERE passage_text MATCH ? AND status != 'superseded' AND author != 'agent'
               ORDER BY rank LIMIT ?""",
            words or '""',
            count,
        )

    def for_profile(self, count: int, persona: str | None) -> list[str]:
        """The ids of the facts that could be in the profile, best first.

        Any that the user put in come first. Then the essential subjects take turns, so that many facts on one
        do not crowd out another. A doubt does not remove a fact about health, since that could do harm.
        """
        return self._database.column(
            f"""SELECT id, coalesce(subject IN ('name', 'health', 'home', 'work', 'people', 'wishes'),
                                    author = 'user' OR importance >= 0.8) AS essential,
                       row_number() OVER (
                           PARTITION BY subject
                           ORDER BY min(log_odds, 4) + 2 * importance DESC, created_at DESC,
                                    (SELECT rowid FROM facts WHERE facts.id = beliefs.id) DESC) AS place
                FROM beliefs LEFT JOIN profile_choices ON fact_id = id
                WHERE {_HELD} AND coalesce(shown, author = 'user' OR (
                    author = 'psyche' AND (status = 'current' OR subject = 'health')))
                AND (coalesce(?1, persona) = persona OR id IN (SELECT id FROM told WHERE persona = ?1))
                ORDER BY shown DESC, essential DESC, place, importance DESC, subject LIMIT ?""",
            persona,
            count,
        )

    def profile_choices(self) -> dict[str, bool]:
        """By id: True for each fact that the user put in the profile, and False for each taken out."""
        rows = self._database.run("SELECT fact_id, shown FROM profile_choices")
        return {fact_id: bool(shown) for fact_id, shown in rows}

    def doubted(self) -> list[str]:
        return self._database.column("SELECT id FROM beliefs WHERE unclear AND status = 'doubted'")

    def outdated(self, memory_ids: list[str]) -> list[Outdated]:
        """The outdated among these memories: facts no longer held, their receipts, and summaries of those.

        A message still holds if it supports the fact's successor too, or if that took the fact in.
        """
        absorbed = """EXISTS (SELECT 1 FROM evidence AS link WHERE link.fact_id = beliefs.id
                              AND link.source_id = successor_id AND link.log_odds = 0)"""
        rows = self._database.run(
            f"""WITH asked (id) AS (SELECT value FROM json_each(?)),
                bearing (memory_id, fact_id, source_id, words) AS (
                    SELECT id, id, NULL, '' FROM asked
                    UNION ALL SELECT id, fact_id, source_id, quote
                    FROM asked CROSS JOIN evidence ON source_id = id WHERE quote != '' AND log_odds > 0
                    UNION ALL SELECT id, fact_id, source_id, quote
                    FROM asked CROSS JOIN summaries USING (id) CROSS JOIN sources ON derived_id = id
                    CROSS JOIN evidence USING (source_id) WHERE log_odds > 0)
                SELECT memory_id, words, successor_id,
                       memory_id = fact_id AND (status = 'rejected' OR {absorbed})
                FROM bearing CROSS JOIN beliefs ON id = fact_id
                WHERE NOT {_HELD} AND NOT EXISTS (
                    SELECT 1 FROM evidence
                    WHERE fact_id = successor_id AND fact_id != beliefs.id
                    AND source_id = bearing.source_id AND (evidence.log_odds > 0 OR {absorbed}))""",
            json_list(memory_ids),
        )
        return [
            Outdated(id_, words, self._held_successor(successor), bool(hidden))
            for id_, words, successor, hidden in rows
        ]

    def brier(self) -> tuple[int, float | None]:
        """The count and Brier score of the user's first reviews of the facts that Psyche worded."""
        ((count, score),) = self._database.run(
            """SELECT count(*), avg((forecast - agreed) * (forecast - agreed)) FROM answers WHERE rowid IN (
                   SELECT min(answers.rowid) FROM answers JOIN facts ON facts.id = fact_id
                   WHERE author = 'psyche' GROUP BY fact_id)"""
        )
        return count, score

    def _held_successor(self, fact_id: str | None) -> str | None:
        found: str | None = self._database.value(
            f"""WITH RECURSIVE line (id) AS (
                    SELECT ? UNION SELECT successor_id FROM facts JOIN line USING (id))
                SELECT id FROM line CROSS JOIN beliefs USING (id) WHERE {_HELD}""",
            fact_id,
        )
        return found
