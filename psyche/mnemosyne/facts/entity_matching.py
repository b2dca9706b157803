"""Which of the known people and things a sighting is of."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from psyche.mnemosyne import keywords
from psyche.mnemosyne.english.names import Sighting
from psyche.mnemosyne.english.words import stem
from psyche.mnemosyne.facts import relation_labels as labels
from psyche.types.knowledge import Entity, EntityKind

PEOPLE_AND_PETS: tuple[EntityKind, ...] = ("person", "pet")


@dataclass(frozen=True)
class Matcher:
    sighting: Sighting
    subject: str | None
    """The id of the entity that the sighting's `whose` names, or None for the user."""
    seen_here: Collection[str]
    """The ids of the entities that already cite the sighting's source or its quote."""
    rejected: Collection[str]

    def candidates(self, known: Sequence[Entity]) -> list[Entity]:
        """The entities that fit best, of those of the sighting's kind. Several mean that it is ambiguous."""
        if not self.sighting.label:
            return self._best([entity for entity in known if self._has_name(entity)])
        if not self.sighting.name:
            return self._best(self._holders(known) or self._ending(known))
        namesakes = [entity for entity in known if self._has_name(entity) or self._extends_name(entity)]
        if related := [entity for entity in namesakes if self._has(entity, labels.are_alike)]:
            return self._best(related, self._has_name, self._has_same_label)
        if self.sighting.kind != "person" and namesakes:  # One town can be both a home and a birthplace.
            return self._best(namesakes, self._has_name)
        # A name is news, so rejecting an unnamed sister does not keep out a named one.
        unnamed = [
            entity
            for entity in known
            if not entity.aliases and (entity.id not in self.rejected or entity.id in self.seen_here)
        ]
        found = self._best(self._holders(unnamed) or self._may_be_ex(namesakes) or self._ending(unnamed))
        return found if len(found) == 1 else []

    def _holders(self, entities: Sequence[Entity]) -> list[Entity]:
        """The entities that the sighting's label refers to. A past relation counts only if read again."""
        holders = [
            entity
            for entity in entities
            if self._has(entity, labels.refers_to, even_if_past=entity.id in self.seen_here)
        ]
        return self._best(holders, self._has_same_label)

    def _ending(self, entities: Sequence[Entity]) -> list[Entity]:
        """The entities whose present relation the sighting says is over."""
        ended = labels.ended_by(self.sighting.label)
        return [
            entity
            for entity in entities
            if ended
            and self._has(entity, lambda _, known: labels.refers_to(ended, known), even_if_past=False)
        ]

    def _may_be_ex(self, namesakes: Sequence[Entity]) -> list[Entity]:
        """If the sighting is of a former partner, the namesakes who are not the user's family."""
        if not labels.is_partner(labels.ended_by(self.sighting.label) or ""):
            return []
        return [
            entity
            for entity in namesakes
            if not any(labels.is_family(relation.label) for relation in entity.relations)
        ]

    def _best(self, entities: list[Entity], *preferences: Callable[[Entity], bool]) -> list[Entity]:
        """Narrows the entities by each preference that any of them meets."""
        for prefers in (
            lambda entity: entity.id in self.seen_here,
            *preferences,
            lambda entity: entity.id not in self.rejected,
        ):
            entities = list(filter(prefers, entities)) or entities
        return entities

    def _has(self, entity: Entity, fits: Callable[[str, str], bool], *, even_if_past: bool = True) -> bool:
        """Whether the entity has a relation to the sighting's subject whose label fits the sighting's."""
        return any(
            fits(self.sighting.label, relation.label)
            for relation in entity.relations
            if relation.subject == self.subject and (even_if_past or not relation.past)
        )

    def _has_same_label(self, entity: Entity) -> bool:
        return self._has(entity, lambda said, known: labels.key(said) == labels.key(known))

    def _has_name(self, entity: Entity) -> bool:
        """Part of a person's name is enough, so "Sam" is a name of Sam Jones."""
        said = self._words(self.sighting.name)
        names = map(self._words, entity.aliases)
        return any(said <= name for name in names) if entity.kind in PEOPLE_AND_PETS else said in names

    def _extends_name(self, entity: Entity) -> bool:
        """Whether the sighting adds to a person's name: "Sam Jones" does to Sam, but not to Sam Smith."""
        said = self._words(self.sighting.name)
        overlapping = [name for name in map(self._words, entity.aliases) if name & said]
        return entity.kind in PEOPLE_AND_PETS and bool(overlapping) and all(n < said for n in overlapping)

    def _words(self, name: str) -> set[str]:
        """A form of a name to compare by. For a thing, "a marathon" equals "the marathon"."""
        words = set(keywords.spelled(name)) or {name}
        if self.sighting.kind in PEOPLE_AND_PETS:
            return words
        return {stem(forms[0]) for forms in keywords.terms(name)} or words
