"""The mind's operations on what it believes. `psyche.clients.client.BeliefClient` describes each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from psyche.core.budget import Budget
from psyche.mind.personas import PersonaResolver
from psyche.mnemosyne.facts.claim import CONTRADICTED, LONGEST_FACT, Claim
from psyche.mnemosyne.forgetting import removal
from psyche.mnemosyne.store.operation_log import BY_THE_USER, Entry
from psyche.mnemosyne.store.store import Store
from psyche.text import well_formed
from psyche.types.errors import InputError
from psyche.types.knowledge import LogEntry, Theme
from psyche.types.messages import BeliefReport, Clock, Memory, MemoryFilter

_MAX_THEMES = 200


@dataclass(frozen=True)
class BeliefOperations:
    store: Store
    clock: Clock
    changing: Callable[[], None]
    """Called before a fact changes. It stops background work, and has profiles checked afterwards."""
    personas: PersonaResolver
    budget: Callable[[], Budget]

    async def report(self, persona: str | None = None) -> BeliefReport:
        store = self.store
        entities, themes = store.entities.strongest_first(), await self.themes()
        ids = {id_ for entity in entities for id_ in entity.episodes}
        ids |= {id_ for theme in themes for id_, _ in theme.topics}
        episodes = {episode.id: episode for episode in store.episodes.listing("", len(ids), ids)}
        facts = store.memories.latest(MemoryFilter("fact"), None)
        answers, brier = store.facts.brier()
        return BeliefReport(
            profile=tuple(await self.profile(persona)),
            facts=tuple(facts),
            entities=tuple(entities),
            themes=tuple(themes),
            episodes=episodes,
            answers=answers,
            brier=brier,
        )

    async def profile(self, persona: str | None = None) -> list[Memory]:
        return self.store.profile.choose(self.personas.read(persona).limit, self.budget().profile)

    async def set_in_profile(self, fact_id: str, *, shown: bool) -> None:
        fact = self._about_to_change(fact_id)
        if shown and not (fact.belief and fact.belief.held):
            raise InputError("That fact is no longer held. Confirm or correct it first.")
        store, room = self.store, self.budget().profile
        choices = store.facts.profile_choices()
        put_in = {fact.id, *(one.id for one in store.profile.choose(None, room) if choices.get(one.id))}
        with store.transaction():
            store.facts.set_in_profile(fact.id, shown=shown)
            if shown and not put_in <= {one.id for one in store.profile.choose(None, room)}:
                raise InputError("The profile is full. Take a fact out, or raise `memory.profile_tokens`.")

    async def themes(self) -> list[Theme]:
        return self.store.topics.themes(_MAX_THEMES)

    async def review(self, fact_id: str, *, agreed: bool) -> str:
        fact = self._about_to_change(fact_id)
        with self.store.transaction():
            operation_id = self.store.operation_log.record(
                "confirm" if agreed else "reject", [fact.id], BY_THE_USER, self.clock()
            )
            self.store.facts.save_review(operation_id, fact, agreed=agreed)
        return operation_id

    async def correct(self, fact_id: str, text: str) -> str:
        store, old, text = self.store, self._about_to_change(fact_id), " ".join(well_formed(text).split())
        if not 0 < len(text) <= LONGEST_FACT:
            raise InputError(f"Write what is true, in up to {LONGEST_FACT} characters.")
        if old.belief and old.belief.successor:
            raise InputError("That fact has been replaced. Correct the one that replaced it.")
        claim = Claim.written(text, self.clock(), old.persona)
        with store.transaction():
            new_id = store.facts.add(replace(claim, importance=max(claim.importance, old.importance or 0)))
            store.facts.replace(old.id, new_id, CONTRADICTED)
            operation_id = store.operation_log.record("correct", [new_id, old.id], BY_THE_USER, self.clock())
            store.facts.save_review(operation_id, old, agreed=False)
        return operation_id

    async def log(self, count: int) -> list[LogEntry]:
        return self.store.operation_log.latest(count)

    async def undo(self, operation_id: str) -> None:
        entry = self.store.operation_log.entry(well_formed(operation_id))
        if entry.undone:
            raise InputError("That has been undone already.")
        self.changing()
        with self.store.transaction():
            self._reverse(entry)
            self.store.operation_log.mark_undone(entry.id)

    def _reverse(self, entry: Entry) -> None:
        facts, subject = self.store.facts, next(iter(entry.subjects), "")
        match entry.action:
            case "add" | "update" | "merge" | "supersede" | "doubt" | "correct":
                removal.remove(self.store, [subject])
                facts.remove_review(entry.id)
            case "confirm" | "reject":
                facts.remove_review(entry.id)
            case "skip":
                removal.withdraw_receipt(self.store, subject, entry.cause)
            case "pin" | "unpin" if self.store.memories.get([subject]):
                self.store.memories.pin(subject, entry.action == "unpin")
            case "forget" | "edit" | "prune":
                raise InputError("What that erased is in no file any more, so it cannot be brought back.")
            case _:
                raise InputError(
                    "Only a change to a fact or a pin can be undone. "
                    "`psyche memory forget` removes anything else."
                )

    def _about_to_change(self, fact_id: str) -> Memory:
        memories = self.store.memories
        for fact in memories.get([memories.whole_id(well_formed(fact_id))]).values():
            if fact.belief:
                self.changing()
                return fact
        raise InputError("That is not a fact.")
