"""Changing facts: their text, the evidence for each, and what replaced what."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import Database, json_list, stamp
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.passages import Passages
from psyche.mnemosyne.database.records import Records
from psyche.mnemosyne.facts.claim import WRITTEN, Claim, importance_of
from psyche.types.knowledge import FactKind, Subject, Trust
from psyche.types.messages import Memory, Receipt, new_id

USER_HAD_A_SAY = """(author = 'user' OR agreed NOT NULL OR id IN (SELECT memory_id FROM pins)
                     OR id IN (SELECT fact_id FROM profile_choices))"""
"""Whether the user wrote a fact, or has had a say in it."""
_MOVED_BY_RESTATING = (
    ("evidence", "fact_id"),
    ("evidence", "source_id"),
    ("sources", "derived_id"),
    ("answers", "fact_id"),
    ("answers", "successor_id"),
    ("facts", "successor_id"),
    ("relations", "source_id"),
    ("aliases", "source_id"),
    ("pins", "memory_id"),
    ("profile_choices", "fact_id"),
    ("context_facts", "memory_id"),
)


class FactChanges:
    def __init__(self, database: Database, records: Records, memories: Memories, passages: Passages) -> None:
        self._records = records
        self._database = database
        self._memories = memories
        self._passages = passages

    def add(self, claim: Claim) -> str:
        fact_id = new_id()
        with self._database.transaction():
            self._database.run(
                """INSERT INTO facts (id, text, kind, subject, trust, author, persona, importance, created_at,
                                      tags, ends_on, aspects)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')""",
                fact_id,
                claim.text,
                claim.kind,
                claim.subject,
                claim.trust,
                claim.author,
                claim.persona,
                claim.importance,
                stamp(claim.said_at),
                json_list(claim.tags),
                claim.ends_on and claim.ends_on.isoformat(),
            )
            self._passages.set(fact_id, claim.text)
            self.support(fact_id, claim.receipt, claim.log_odds)
            for receipt in claim.borrowed:
                self.support(fact_id, receipt, 0)
        return fact_id

    def support(self, fact_id: str, receipt: Receipt | None, log_odds: float) -> None:
        """Adds evidence for a fact, once for each message. With no receipt, the fact is its own evidence."""
        source_id, quote = (receipt.message_id, receipt.quote) if receipt else (fact_id, "")
        if receipt:
            self._records.link(fact_id, [source_id])
        self._database.run(
            "INSERT OR IGNORE INTO evidence (fact_id, source_id, quote, log_odds) VALUES (?, ?, ?, ?)",
            fact_id,
            source_id,
            quote,
            log_odds,
        )

    def withdraw(self, fact_id: str, message_ids: Collection[str]) -> bool:
        """Takes these messages' receipts from a fact. Returns whether the fact can stay as it is.

        It cannot if nothing else supports it, or if its text has words that came only from those messages.
        In the second case a copy, worded as a remaining receipt is, has taken its place.
        """
        evidence = self._database.run(
            "SELECT source_id, quote, log_odds FROM evidence WHERE fact_id = ? ORDER BY rowid", fact_id
        )
        remaining = [row for row in evidence if row["source_id"] not in message_ids]
        from_messages = "source_id IN (SELECT value FROM json_each(?2))"
        ids_json = json_list(message_ids)
        self._database.run(f"DELETE FROM evidence WHERE fact_id = ?1 AND {from_messages}", fact_id, ids_json)
        self._database.run(
            f"DELETE FROM sources WHERE derived_id = ?1 AND {from_messages}", fact_id, ids_json
        )
        supporting = [row["quote"] for row in remaining if row["log_odds"] > 0]
        if not supporting:
            return False
        text = self._database.value("SELECT text FROM facts WHERE id = ?", fact_id)
        # A fact is worded from its first evidence, and from any that it cites at no weight.
        wording = [evidence[0], *(row for row in evidence if row["log_odds"] == 0)]
        quotes = [row["quote"] for row in remaining if row["quote"]]
        written_by_user = "" in supporting  # Evidence has no quote when the user wrote the fact.
        if written_by_user or all(row in remaining for row in wording):
            quotes.append(text)
        if not _is_said_in(text, quotes):
            self._limit_entities_to_quotes(self._restate(fact_id, supporting[0]), quotes)
            return False
        self._limit_entities_to_quotes(fact_id, quotes)
        return True

    def keep_outdated(self, ids: Iterable[str]) -> None:
        """Keeps the facts that these contradicted from becoming current again. Call it before forgetting."""
        self._database.run(
            """UPDATE facts SET successor_id = id
               WHERE id IN (SELECT value FROM json_each(?)) AND successor_id IS NULL
               AND EXISTS (SELECT 1 FROM beliefs AS old WHERE old.successor_id = facts.id
                           AND status = 'superseded' AND NOT EXISTS (
                               SELECT 1 FROM evidence WHERE fact_id = old.id AND source_id = facts.id
                               AND log_odds = 0))""",
            json_list(ids),
        )

    def absorb(self, fact_id: str, old_id: str) -> None:
        """Replaces an old fact with a fuller one, which then cites the old one's receipts at no weight."""
        for receipt in self._memories.get([old_id])[old_id].receipts:
            self.support(fact_id, receipt, 0)
        self.replace(old_id, fact_id, 0)

    def replace(self, old_id: str, fact_id: str, log_odds: float, *, unclear: bool = False) -> None:
        """Makes a fact the successor of an old one, and moves confidence in the old one by `log_odds`."""
        self._database.run(
            "UPDATE facts SET successor_id = ?, unclear = ? WHERE id = ?", fact_id, unclear, old_id
        )
        self._database.run(
            "INSERT OR IGNORE INTO evidence (fact_id, source_id, quote, log_odds) VALUES (?, ?, '', ?)",
            old_id,
            fact_id,
            log_odds,
        )
        if not unclear:  # A fact that the user kept out of the profile must not return in a newer form.
            self._database.run(
                """INSERT OR IGNORE INTO profile_choices (fact_id, shown)
                   SELECT ?, shown FROM profile_choices WHERE fact_id = ?""",
                fact_id,
                old_id,
            )

    def save_review(self, review_id: str, fact: Memory, *, agreed: bool) -> None:
        assert fact.belief is not None
        self._database.run(
            """INSERT INTO answers (id, fact_id, agreed, forecast, successor_id)
               SELECT ?, id, ?, ?, successor_id FROM facts WHERE id = ?""",
            review_id,
            agreed,
            fact.belief.confidence,
            fact.id,
        )

    def remove_review(self, review_id: str) -> None:
        self._database.run("DELETE FROM answers WHERE id = ?", review_id)

    def reword(self, fact_id: str, text: str) -> None:
        """Resets a fact whose text the user has just edited, so that it rests on their word alone."""
        self._database.run("DELETE FROM evidence WHERE fact_id = ?", fact_id)
        self._database.run("DELETE FROM answers WHERE fact_id = ?", fact_id)
        self._database.run(
            """UPDATE facts SET kind = 'fact', subject = NULL, aspects = '', author = 'user',
               successor_id = NULL, ends_on = NULL WHERE id = ?""",
            fact_id,
        )
        self.support(fact_id, None, WRITTEN)

    def describe(self, fact_id: str, kind: FactKind, subject: Subject, trust: Trust) -> None:
        """Gives a fact what a model has found of it, unless a more trusted one has done so already."""
        self._database.run(
            """UPDATE facts SET kind = ?1, subject = ?2, trust = ?3, importance = max(importance, ?4)
               WHERE id = ?5 AND (trust < ?3 OR subject IS NULL)""",
            kind,
            subject,
            trust,
            importance_of(subject),
            fact_id,
        )

    def retire(self, message_ids: Iterable[str], below: Trust) -> None:
        """Sets aside the facts that a less trusted reading made from these messages.

        They stay as history, and no longer mark their messages as outdated. Any that the user has had a say
        in is left alone.
        """
        for fact_id in self._database.column(
            f"""SELECT id FROM answered_facts
                WHERE trust < ? AND author = 'psyche' AND NOT {USER_HAD_A_SAY} AND successor_id IS NOT id
                AND (SELECT source_id FROM evidence WHERE fact_id = id ORDER BY evidence.rowid LIMIT 1)
                    IN (SELECT value FROM json_each(?))""",
            below,
            json_list(message_ids),
        ):
            self._database.run("UPDATE evidence SET log_odds = 0 WHERE fact_id = ?", fact_id)
            self.replace(fact_id, fact_id, 0)

    def end_passing_states(self, today: date) -> None:
        """Makes history of the facts whose last day is over. Nothing replaces them."""
        self._database.run(
            "UPDATE facts SET successor_id = id WHERE ends_on < ? AND successor_id IS NULL", today.isoformat()
        )

    def set_in_profile(self, fact_id: str, *, shown: bool) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO profile_choices (fact_id, shown) VALUES (?, ?)", fact_id, shown
        )

    def _restate(self, old_id: str, text: str) -> str:
        """Moves a fact's evidence, reviews, entities, pin and history to a new fact, and returns its id."""
        fact_id = new_id()
        self._database.run(
            """INSERT INTO facts (id, text, aspects, kind, subject, trust, author, persona, importance,
                                  created_at, tags, successor_id, unclear, ends_on)
               SELECT ?, ?, '', kind, subject, trust, author, persona, importance,
                      created_at, tags, successor_id, unclear, ends_on
               FROM facts WHERE id = ?""",
            fact_id,
            text,
            old_id,
        )
        for table, column in _MOVED_BY_RESTATING:
            self._database.run(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", fact_id, old_id)
        self._passages.set(fact_id, text)
        return fact_id

    def _limit_entities_to_quotes(self, fact_id: str, quotes: Sequence[str]) -> None:
        """Limits the relations and names that rest on a fact to words that these quotes have."""
        self._database.run(
            """UPDATE relations SET quote = ?
               WHERE source_id = ? AND quote NOT IN (SELECT value FROM json_each(?))""",
            quotes[0],
            fact_id,
            json_list(quotes),
        )
        for name in self._database.column("SELECT name FROM aliases WHERE source_id = ?", fact_id):
            if not _is_said_in(name, quotes):
                self._database.run("DELETE FROM aliases WHERE source_id = ? AND name = ?", fact_id, name)


def _is_said_in(text: str, quotes: Iterable[str]) -> bool:
    return set(keywords.spelled(text)) <= set(keywords.spelled(" ".join(quotes)))
