"""The people and things in the user's life, and what each is to them or to another."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from psyche.mnemosyne import keywords
from psyche.mnemosyne.database.connection import Database, json_list
from psyche.mnemosyne.english.names import Sighting, tier_of
from psyche.mnemosyne.english.words import stem
from psyche.types.knowledge import Closeness, Entity, EntityKind, Relation, Stage
from psyche.types.messages import new_id

_CLOSENESS: tuple[Closeness, ...] = ("primary", "secondary", "neutral")
_ONE_OF_MANY = frozenset(
    map(stem, ("friend", "colleague", "client", "neighbour", "neighbor", "cousin", "parent", "child"))
)
"""Relations that a user may have many of. Without a name, "my friend" is nobody in particular."""
_STRENGTH_DECAY = 0.75
_PEOPLE_AND_PETS: tuple[EntityKind, ...] = ("person", "pet")
_OF_KINDS = "entity_id IN (SELECT id FROM entities WHERE kind IN (SELECT value FROM json_each(?)))"


class Entities:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, sighting: Sighting, source_id: str, quote: str) -> str | None:
        """Records a relation, adding its entity if new. Returns the entity's id, or None if ambiguous."""
        owners = self.find(sighting.whose) if sighting.whose else []
        if sighting.whose and len(owners) != 1:
            return None
        subject = owners[0].id if owners else None
        matches = self._matches(sighting, subject)
        if not sighting.name and (len(matches) > 1 or stem(sighting.label) in _ONE_OF_MANY):
            return None
        entity_id = matches[0].id if matches else new_id()
        self._database.run(
            "INSERT OR IGNORE INTO entities (id, kind) VALUES (?, ?)", entity_id, sighting.kind
        )
        self._database.run(
            """INSERT OR IGNORE INTO relations (entity_id, label, subject_id, source_id, quote)
               VALUES (?, ?, ?, ?, ?)""",
            entity_id,
            sighting.label,
            subject,
            source_id,
            quote,
        )
        self.name(entity_id, sighting.name, source_id)
        return entity_id

    def name(self, entity_id: str, name: str, source_id: str) -> None:
        self._database.run(
            "INSERT OR IGNORE INTO aliases (entity_id, name, source_id) SELECT ?1, ?2, ?3 WHERE ?2 != ''",
            entity_id,
            name,
            source_id,
        )

    def mention(self, entity_id: str, message_id: str, stage: Stage | None) -> None:
        self._database.run(
            "INSERT OR IGNORE INTO mentions (entity_id, message_id, stage) VALUES (?, ?, ?)",
            entity_id,
            message_id,
            stage,
        )

    def find(self, word: str) -> list[Entity]:
        """The people and pets that have this word as a name, or as their relation to the user."""
        return [
            entity
            for entity in self._read(_PEOPLE_AND_PETS)
            if {word, stem(word)} & set(map(stem, terms_for(entity)))
        ]

    def synonyms(self) -> list[list[str]]:
        """For each person and pet that has a name, the words by which the user might speak of them."""
        return [terms_for(entity) for entity in self._read(_PEOPLE_AND_PETS) if entity.aliases]

    def names(self) -> frozenset[str]:
        """The stem of each word in the names of people and pets."""
        names = (name for entity in self._read(_PEOPLE_AND_PETS) for name in entity.aliases)
        return frozenset(stem(word) for name in names for word in name.split())

    def sources_of_people(self, count: int) -> list[str]:
        """For each of the people spoken of most, the id of the latest record that says who they are."""
        return self._database.column(
            """SELECT source_id, max(relations.rowid) FROM relations JOIN entities ON id = entity_id
               WHERE kind = 'person' GROUP BY entity_id
               ORDER BY (SELECT count(*) FROM mentions WHERE mentions.entity_id = id) DESC LIMIT ?""",
            count,
        )

    def followed(self) -> list[Entity]:
        """Every entity, quickly: mentions are not read, so strength, episodes and stage are defaults."""
        return list(self._read(get_args(EntityKind)))

    def strongest_first(self) -> list[Entity]:
        """Every entity with its mentions read, the most often mentioned first."""
        return sorted(
            self._read(get_args(EntityKind), with_mentions=True),
            key=lambda entity: entity.strength,
            reverse=True,
        )

    def _matches(self, sighting: Sighting, subject: str | None) -> list[Entity]:
        same_kind = list(self._read([sighting.kind]))
        related = [
            entity
            for entity in same_kind
            if any(
                relation.subject == subject and stem(relation.label) == stem(sighting.label)
                for relation in entity.relations
            )
        ]
        if not sighting.name:
            return related
        # A sister and a colleague who are both called Anna are two people.
        namesakes = [
            entity
            for entity in same_kind
            if _name_key(sighting.name) in map(_name_key, entity.aliases)
            and (
                entity in related
                or subject
                or sighting.label == "ex"
                or entity.closeness in (None, tier_of(sighting.label))
            )
        ]
        return namesakes or [entity for entity in related if not entity.aliases]

    def _read(self, kinds: Sequence[EntityKind], *, with_mentions: bool = False) -> Iterator[Entity]:
        """The entities of these kinds, except those known only from rejected facts.

        Mentions are many, so they are read only `with_mentions`.
        """
        unrejected = "LEFT JOIN beliefs ON beliefs.id = source_id WHERE status IS NOT 'rejected' AND"
        relation_rows = self._grouped(
            f"SELECT relations.*, status FROM relations {unrejected} {_OF_KINDS} ORDER BY relations.rowid",
            kinds,
        )
        aliases = self._grouped(
            f"""SELECT entity_id, name FROM aliases {unrejected} {_OF_KINDS}
                ORDER BY status IS 'superseded', aliases.rowid""",
            kinds,
        )
        mentions = self._grouped(
            f"""SELECT entity_id, episode_id, stage FROM mentions JOIN messages ON id = message_id
                WHERE {_OF_KINDS} ORDER BY created_at DESC""",
            kinds if with_mentions else (),
        )
        for entity_id, kind in self._database.run("SELECT id, kind FROM entities"):
            if relations := _relations(relation_rows[entity_id]):
                names = tuple(dict.fromkeys(row["name"] for row in aliases[entity_id]))
                stage: Stage = next(
                    (row["stage"] for row in mentions[entity_id] if row["stage"]), "unfreezing"
                )
                yield Entity(
                    id=entity_id,
                    kind=kind,
                    name=names[0] if names else relations[0].label,
                    aliases=names,
                    relations=relations,
                    strength=1 - _STRENGTH_DECAY ** max(len(mentions[entity_id]), 1),
                    episodes=tuple(dict.fromkeys(row["episode_id"] for row in mentions[entity_id])),
                    closeness=_closeness(kind, relations),
                    stage=None if kind != "goal" else "frozen" if relations[0].past else stage,
                )

    def _grouped(self, sql: str, kinds: Sequence[EntityKind]) -> defaultdict[str, list[sqlite3.Row]]:
        groups = defaultdict(list)
        for row in self._database.run(sql, json_list(kinds)):
            groups[row["entity_id"]].append(row)
        return groups


def terms_for(entity: Entity) -> list[str]:
    """The words by which the user might speak of a person or a pet."""
    if entity.kind not in _PEOPLE_AND_PETS:
        return []
    labels = (relation.label.split()[-1] for relation in entity.relations if relation.subject is None)
    first_names = (name.split()[0] if "." not in name else name.split()[-1] for name in entity.aliases)
    return list(dict.fromkeys([*first_names, *labels]))


def _name_key(name: str) -> set[str] | str:
    """A form of a name to compare by, in which "a marathon" equals "the marathon"."""
    return {stem(forms[0]) for forms in keywords.terms(name)} or name


def _relations(rows: list[sqlite3.Row]) -> tuple[Relation, ...]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["subject_id"], stem(row["label"])].append(row)
    return tuple(
        Relation(
            subject=subject,
            label=group[0]["label"],
            receipts=tuple(dict.fromkeys(row["quote"] for row in group)),
            past=not tier_of(group[0]["label"]) and all(row["status"] == "superseded" for row in group),
        )
        for (subject, _), group in groups.items()
    )


def _closeness(kind: EntityKind, relations: tuple[Relation, ...]) -> Closeness | None:
    if kind != "person":
        return None
    if relations[-1].label == "ex":
        return "neutral"
    tiers = {tier_of(relation.label) for relation in relations if relation.subject is None}
    return next((tier for tier in _CLOSENESS if tier in tiers), "neutral")
