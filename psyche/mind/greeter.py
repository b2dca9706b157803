"""What Psyche says unasked. It is put together from the user's own words, so nothing in it is invented."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from psyche.elpis.mood.care import is_crisis
from psyche.elpis.mood.rules import CARE_LINE
from psyche.learning.batch import Batch
from psyche.learning.grounding import holds_secret
from psyche.mind.beliefs import BeliefOperations
from psyche.mnemosyne.english import subjects
from psyche.mnemosyne.english.names import relatives, tier_of
from psyche.mnemosyne.english.words import stem
from psyche.mnemosyne.facts.entities import terms_for
from psyche.mnemosyne.store.operation_log import BY_THE_USER
from psyche.mnemosyne.store.store import Store
from psyche.personas import Persona
from psyche.text import one_line
from psyche.types.feelings import ADJECTIVES, TIERS, speaks_of_self_harm
from psyche.types.messages import Clock, Excerpt, Greeting, Memory, Message

AWAY_FOR = timedelta(hours=1)

_RECENT = timedelta(days=3)
_MAX_CANDIDATES = 20
_QUOTED_CHARACTERS = 200
_CLOSENESS_RANKS: dict[str | None, int] = {"primary": 2, "secondary": 1}
_YES_OR_NO = re.compile(
    r"\W*(?:(yes|yep|yeah|still true|it is)|no|nope|not any ?more)\s*(?:[,.!]|$)", re.IGNORECASE
)


class Greeter:
    def __init__(self, store: Store, beliefs: BeliefOperations, clock: Clock, *, greetings: bool) -> None:
        self._store = store
        self._beliefs = beliefs
        self._clock = clock
        self._greetings = greetings
        self._awaiting: dict[str, Excerpt] = {}
        """By episode: the memory that Psyche's greeting asked about, which the next message may answer."""

    def greet(self, episode_id: str, persona: Persona) -> Greeting | None:
        if episode_id in self._awaiting:
            return None
        greeting = (self._greetings and self._follow_up(persona)) or self._ask_about_doubt(persona)
        if greeting:
            self._awaiting[episode_id] = replace(greeting.excerpts[0], annotation="asked")
        return greeting

    def awaited(self, episode_id: str) -> list[Excerpt]:
        """What the episode's greeting asked about, unless that has since been forgotten or edited."""
        asked = self._awaiting.get(episode_id)
        memory = asked and self._store.memories.get([asked.memory.id]).get(asked.memory.id)
        return [asked] if asked and memory and memory.text == asked.memory.text else []

    async def link_reply(self, message: Message) -> None:
        """Puts the memory that the greeting asked about in this message's note.

        If the greeting asked about a doubted fact, a plain yes or no also confirms or rejects the fact.
        """
        asked = self._awaiting.pop(message.episode_id, None)
        if asked and (memory := self._store.memories.get([asked.memory.id]).get(asked.memory.id)):
            self._store.notes.save(replace(message, recalled=(asked,)))
            if memory.belief and memory.belief.rival and (reply := _YES_OR_NO.match(message.content)):
                await self._beliefs.review(memory.id, agreed=bool(reply[1]))

    def _follow_up(self, persona: Persona) -> Greeting | None:
        store, now = self._store, self._clock()
        if now - (store.messages.last_heard() or now) < AWAY_FOR:
            return None
        since = max(now - _RECENT, store.operation_log.last("greet") or now - _RECENT)
        ids = store.memories.passing(persona.recalls, among=store.appraisals.salient(since, TIERS["high"]))
        candidates = [memory for memory in store.memories.get(ids).values() if memory.appraisal]
        candidates.sort(key=lambda memory: memory.appraisal.salience if memory.appraisal else 0, reverse=True)
        for memory in sorted(candidates[:_MAX_CANDIDATES], key=self._closeness_rank, reverse=True):
            if statements := _statements(store, memory):
                start = max(statements, key=len).start
                start = statements[0].start if statements[-1].stop <= _QUOTED_CHARACTERS else start
                stop = max(
                    statement.stop
                    for statement in statements
                    if statement.start == start or statement.stop - start <= _QUOTED_CHARACTERS
                )
                store.operation_log.record("greet", [memory.id], BY_THE_USER, now)
                excerpt = Excerpt(memory, start, stop)
                return Greeting(_welcome(excerpt, now, in_crisis=_was_a_crisis(store, memory)), (excerpt,))
        return None

    def _closeness_rank(self, memory: Memory) -> int:
        """Ranks a message by how close the user is to anyone in it, even before it is read for facts."""
        text = memory.text[:2000]
        words, entities = subjects.spelled(text), self._store.entities.followed()
        tiers = [tier_of(relative.label) for relative in relatives(text)]
        tiers += [entity.closeness for entity in entities if words & set(map(stem, terms_for(entity)))]
        return max((_CLOSENESS_RANKS.get(tier, 0) for tier in tiers), default=0)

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


def _statements(store: Store, memory: Memory) -> list[range]:
    """The sentences of a message that the user typed and meant, other than questions."""
    batch = Batch.of(store, [memory.id])
    return [
        span
        for message in batch.messages
        if not holds_secret(message.text)
        for span in message.sentences()
        if not message.words(span).endswith("?") and batch.is_meant(message, span)
    ]


def _was_a_crisis(store: Store, memory: Memory) -> bool:
    called_for_care = store.messages.get(memory.id).mood_line == CARE_LINE
    return is_crisis(memory.text) if called_for_care else speaks_of_self_harm(memory.text)


def _welcome(excerpt: Excerpt, now: datetime, *, in_crisis: bool) -> str:
    said_at, appraisal = excerpt.memory.created_at.astimezone(), excerpt.memory.appraisal
    when = {0: "Earlier today", 1: "Yesterday"}.get(
        (now.astimezone().date() - said_at.date()).days, f"On {said_at:%A}"
    )
    if in_crisis:
        return f"Welcome back. {when} you were having a very hard time. How are you now?"
    feeling = (
        f" You sounded {ADJECTIVES[appraisal.primary]}."
        if appraisal and appraisal.primary != "neutral"
        else ""
    )
    return f"Welcome back. {when} you said “{one_line(excerpt.text, 400)}”{feeling} How is it going?"
