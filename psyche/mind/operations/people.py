"""The mind's operations on people and things. `psyche.clients.client.PeopleClient` describes each."""

from collections.abc import Sequence
from dataclasses import dataclass

from psyche.mnemosyne.store.store import Store
from psyche.text import well_formed
from psyche.types.errors import InputError
from psyche.types.knowledge import Entity, Relation

_LONGEST_NAME = 80


@dataclass(frozen=True)
class PeopleOperations:
    store: Store

    async def merge(self, entity_id: str, into_id: str) -> None:
        entity, into = self._accepted(entity_id), self._accepted(into_id)
        if entity.id == into.id:
            raise InputError("Those are one already. Choose two to merge.")
        if entity.kind != into.kind:
            raise InputError(
                f"A {entity.kind} cannot be merged with a {into.kind}. Reject the one that is wrong."
            )
        self.store.entity_edits.merge(entity.id, into.id)

    async def split(self, entity_id: str, relations: Sequence[Relation]) -> str:
        entity = self._accepted(entity_id)
        chosen, held = _receipts(relations), _receipts(entity.relations)
        if not chosen <= held:
            raise InputError("Those receipts have changed. Open /me again, and choose from those it shows.")
        if not chosen or chosen == held:
            raise InputError("Choose at least one receipt that is of someone else, and leave at least one.")
        return self.store.entity_edits.split(entity, relations)

    async def rename(self, entity_id: str, name: str) -> None:
        entity, name = self._accepted(entity_id), " ".join(well_formed(name).split())
        if len(name) > _LONGEST_NAME:
            raise InputError(f"Write a name of up to {_LONGEST_NAME} characters.")
        self.store.entity_edits.rename(entity.id, name)

    async def set_rejected(self, entity_id: str, *, rejected: bool) -> None:
        if not self._is_rejected(entity_id):
            self._accepted(entity_id)
        self.store.entity_edits.set_rejected(entity_id, rejected=rejected)

    async def rejected(self) -> list[Entity]:
        return self.store.entities.rejected()

    def _is_rejected(self, entity_id: str) -> bool:
        return any(entity.id == entity_id for entity in self.store.entities.rejected())

    def _accepted(self, entity_id: str) -> Entity:
        """The entity with this id. Raises InputError if there is none, or if the user rejected it."""
        for entity in self.store.entities.followed():
            if entity.id == entity_id:
                return entity
        if self._is_rejected(entity_id):
            raise InputError("You rejected that one. Bring it back first.")
        raise InputError("That person or thing is no longer there. Open /me again.")


def _receipts(relations: Sequence[Relation]) -> set[tuple[str | None, str, str]]:
    return {(one.subject, one.label, quote) for one in relations for quote in one.receipts}
