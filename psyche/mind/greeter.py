"""What Psyche says unasked when the user comes back, and what their answer then settles."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta

from psyche.dreams.greeting_writer import key_for
from psyche.dreams.openers import Openers
from psyche.mind.operations.beliefs import BeliefOperations
from psyche.mind.operations.memory import MemoryOperations
from psyche.mnemosyne.store.operation_log import BY_THE_USER
from psyche.mnemosyne.store.store import Store
from psyche.personas import Persona
from psyche.types.messages import Clock, Excerpt, Greeting, Message

AWAY_FOR = timedelta(hours=1)

_YES_OR_NO = re.compile(
    r"\W*(?:(yes|yep|yeah|still true|it is|it does)|no|nope|not any ?more)\s*(?:[,.!]|$)", re.IGNORECASE
)


@dataclass(frozen=True)
class _Question:
    """A greeting that the next message may answer."""

    excerpt: Excerpt | None
    fact_if_agreed: str = ""


class Greeter:
    def __init__(
        self,
        store: Store,
        beliefs: BeliefOperations,
        memory: MemoryOperations,
        clock: Clock,
        *,
        greetings: bool,
    ) -> None:
        self._store = store
        self._beliefs = beliefs
        self._memory = memory
        self._clock = clock
        self._greetings = greetings
        self._awaiting: dict[str, _Question] = {}
        """By episode."""

    def greet(self, episode_id: str, persona: Persona) -> Greeting | None:
        """There is at most one greeting in an hour, however many windows open."""
        store, now = self._store, self._clock()
        latest = max(
            filter(None, [store.messages.last_heard(), store.operation_log.last("greet")]), default=None
        )
        has_been_away = latest is None or now - latest >= AWAY_FOR
        if self._greetings and has_been_away:
            for opener in Openers(store, persona.recalls, now).in_order():
                store.operation_log.record("greet", opener.source_ids, BY_THE_USER, now)
                self._awaiting[episode_id] = _Question(
                    next(iter(opener.excerpts), None), opener.fact_if_agreed
                )
                worded = store.greetings.get(opener.source_ids[0], key_for(opener, persona))
                return Greeting(worded or opener.template, opener.excerpts, opener.discreet)
        if episode_id not in self._awaiting and (greeting := self._ask_about_doubt(persona)):
            self._awaiting[episode_id] = _Question(greeting.excerpts[0])
            return greeting
        return None

    def awaited(self, episode_id: str) -> list[Excerpt]:
        """What the episode's greeting asked about, unless that has since been forgotten or edited."""
        question = self._awaiting.get(episode_id)
        asked = question.excerpt if question else None
        memory = asked and self._store.memories.get([asked.memory.id]).get(asked.memory.id)
        if asked and memory and memory.text == asked.memory.text:
            return [replace(asked, memory=memory, annotation="asked")]
        return []

    async def link_reply(self, message: Message) -> None:
        """Puts the memory that the greeting asked about in this message's note.

        A plain yes or no also settles a doubted fact, or a pattern that a dream noticed.
        """
        awaited, reply = self.awaited(message.episode_id), _YES_OR_NO.match(message.content)
        question = self._awaiting.pop(message.episode_id, None)
        for asked in awaited:
            self._store.notes.save(replace(message, recalled=(asked,)))
            if reply and asked.memory.belief and asked.memory.belief.rival:
                await self._beliefs.review(asked.memory.id, agreed=bool(reply[1]))
            elif reply and reply[1] and question and question.fact_if_agreed:
                await self._memory.add(question.fact_if_agreed, persona=asked.memory.persona)

    def _ask_about_doubt(self, persona: Persona) -> Greeting | None:
        store = self._store
        doubted_ids = store.memories.passing(persona.recalls, among=store.facts.doubted())
        for old in store.memories.get(doubted_ids).values():
            assert old.belief is not None
            rivals = store.memories.get(
                store.memories.passing(persona.recalls, among=[old.belief.rival or ""])
            )
            for new in () if store.operation_log.count("ask", [old.id]) else rivals.values():
                store.operation_log.record("ask", [old.id], BY_THE_USER, self._clock())
                text = f"You told me “{old.text}” and later “{new.text}” Is the first still true?"
                return Greeting(text, tuple(Excerpt(fact, 0, len(fact.text)) for fact in (old, new)))
        return None
