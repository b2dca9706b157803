"""The statements in one stored message that facts about the user may be learned from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from psyche.mnemosyne.english import claims, evidence
from psyche.mnemosyne.english.evidence import Statement
from psyche.mnemosyne.english.support import implies
from psyche.mnemosyne.facts.claim import Claim
from psyche.mnemosyne.store.store import Store
from psyche.types.feelings import speaks_of_self_harm
from psyche.types.messages import Memory

_MESSAGES_AHEAD = 4
_MESSAGES_BACK = 40
"""How many earlier messages are searched for the start of a role-play."""


@dataclass(frozen=True)
class UserStatements:
    store: Store
    message: Memory | None
    statements: list[Statement]
    previous_id: str = ""
    previous: tuple[Statement, ...] = ()

    @classmethod
    def of(cls, store: Store, message_id: str) -> Self:
        message, memory = store.messages.get(message_id), store.memories.get([message_id]).get(message_id)
        if (
            not memory
            or message.role != "user"
            or (memory.name and store.backlog.has_several_users(message.episode_id))
        ):
            return cls(store, None, [])
        before = store.messages.between(
            message.episode_id, message.position - _MESSAGES_BACK, message.position
        )
        earlier = [other for other in before if other.role == "user"]
        texts = [other.content for other in earlier]
        statements = evidence.statements(message.content, texts, store.messages.pasted(message.id))
        after = store.messages.between(
            message.episode_id, message.position + 1, message.position + _MESSAGES_AHEAD
        )
        following = next((other for other in after if other.role == "user"), None)
        if following and evidence.takes_back(following.content):
            del statements[-1:]
        if not earlier:
            return cls(store, memory, statements)
        previous = evidence.statements(texts[-1], texts[:-1], store.messages.pasted(earlier[-1].id))
        return cls(store, memory, statements, earlier[-1].id, tuple(previous))

    def claims(self) -> Iterator[tuple[claims.Clause, Claim]]:
        """The message's clauses, each with its claim. A message about self-harm yields none.

        Otherwise words of despair could be stored among the user's goals.
        """
        if self.message and self.statements and not speaks_of_self_harm(self.message.text):
            for clause in claims.clauses(
                self.message.text, self.statements, self.previous, self.store.entities.names()
            ):
                yield clause, Claim.said(clause, self.message, self.previous_id)

    def has_yielded(self, claim: Claim) -> bool:
        """Whether this message is already a receipt for a fact that says what the claim does."""
        assert self.message is not None
        facts = self.store.memories.get(self.store.facts.made_from(self.message.id)).values()
        return any(
            claim.receipt in fact.receipts
            and (implies(claim.text, fact.text) or implies(fact.text, claim.text))
            for fact in facts
        )
