"""What the keys on `/me`'s page of people and things do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual.app import App

from psyche.clients.client import PeopleClient
from psyche.tui.dialogs.people_dialogs import MergeDialog, RenameDialog, SplitDialog
from psyche.types.errors import InputError
from psyche.types.knowledge import Entity


@dataclass(frozen=True)
class PeopleActions:
    """Each action runs in a worker. It returns what to tell the user, which is empty if nothing changed."""

    app: App[Any]
    people: PeopleClient
    entities: Sequence[Entity]
    """The entities in the graph, which leaves out those that were rejected."""

    async def merge(self, entity: Entity) -> str:
        self._require_accepted(entity)
        others = [other for other in self.entities if other.kind == entity.kind and other.id != entity.id]
        if not others:
            raise InputError(f"There is no other {entity.kind} to merge this one with.")
        other = await self.app.push_screen_wait(MergeDialog(entity, others))
        if other is None:
            return ""
        await self.people.merge(other.id, entity.id)
        return f"Merged, and s splits them again: {entity.name} and {other.name}"

    async def split(self, entity: Entity) -> str:
        self._require_accepted(entity)
        if sum(len(relation.receipts) for relation in entity.relations) < 2:
            raise InputError("One receipt cannot be split. r renames this one, and n rejects it.")
        relations = await self.app.push_screen_wait(SplitDialog(entity))
        if relations is None:
            return ""
        await self.people.split(entity.id, relations)
        return f"Split, and m merges them again: {entity.name}"

    async def rename(self, entity: Entity) -> str:
        self._require_accepted(entity)
        name = await self.app.push_screen_wait(RenameDialog(entity))
        if name is None:
            return ""
        await self.people.rename(entity.id, name)
        return f"Renamed: {name}" if name.strip() else "Only the names that you have said are kept."

    async def reject(self, entity: Entity) -> str:
        await self.people.set_rejected(entity.id, rejected=True)
        return f"Rejected, and y brings it back: {entity.name}"

    async def restore(self, entity: Entity) -> str:
        if entity in self.entities:
            return ""
        await self.people.set_rejected(entity.id, rejected=False)
        return f"Brought back: {entity.name}"

    def _require_accepted(self, entity: Entity) -> None:
        if entity not in self.entities:
            raise InputError("You rejected that one. y brings it back.")
