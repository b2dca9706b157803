"""The people and things in the user's life, and what each is to them or to another."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from psyche.mnemosyne.database.connection import Database, json_list
from psyche.mnemosyne.english.names import Sighting, tier_of
from psyche.mnemosyne.english.words import stem
from psyche.mnemosyne.facts import relation_labels as labels
from psyche.mnemosyne.facts.entity_matching import PEOPLE_AND_PETS, Matcher
from psyche.types.knowledge import Closeness, Entity, EntityKind, Relation, Stage
from psyche.types.messages import new_id

_CLOSENESS: tuple[Closeness, ...] = ("primary", "secondary", "neutral")
_STRENGTH_DECAY = 0.75
_OF_KINDS = "entity_id IN (SELECT id FROM entities WHERE kind IN (SELECT value FROM json_each(?)))"


class Entities:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, sighting: Sighting, source_id: str, quote: str) -> str | None:
        """Records a relation, adding its entity if new, and returns the entity's id.

        Returns None if the sighting is ambiguous, or is of an entity that the user rejected. A sighting with
        no label adds only a receipt, to the one entity that has its name.
        """
        label, name = " ".join(sighting.label.lower().split()), " ".join(sighting.name.split())
        if not name and (not label or labels.is_one_of_many(label)):
            return None
        subject = None
        if sighting.whose and label:
            owners = self.find(sighting.whose)
            if len(owners) != 1:
                return None
            subject = owners[0].id
        seen_here = self._database.column(
            "SELECT entity_id FROM relations WHERE source_id = ? OR quote = ?", source_id, quote
        )
        rejected = self._rejected_ids()
        matcher = Matcher(replace(sighting, label=label, name=name), subject, seen_here, rejected)
        matches = matcher.candidates(list(self._read_all([sighting.kind])))
        if len(matches) > 1 or not (matches or label):
            return None
        entity_id = matches[0].id if matches else new_id()
        with self._database.transaction():
            self._database.run(
                "INSERT OR IGNORE INTO entities (id, kind) VALUES (?, ?)", entity_id, sighting.kind
            )
            # A rejected entity gains the receipt too, so that it stays rejected if earlier ones are deleted.
            self._database.run(
                """INSERT OR IGNORE INTO relations (entity_id, label, subject_id, source_id, quote)
                   SELECT ?1, ?2, ?3, ?4, ?5 WHERE ?2 != ''
                   OR NOT EXISTS (SELECT 1 FROM relations WHERE entity_id = ?1 AND source_id = ?4)""",
                entity_id,
                label,
                subject,
                source_id,
                quote,
            )
            self.name(entity_id, name, source_id)
        return None if entity_id in rejected else entity_id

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
        """The people and pets that have this as a name, or as their present relation to the user."""
        whole = labels.key(word)
        return [
            entity
            for entity in self._read(PEOPLE_AND_PETS)
            if {word, stem(word)} & set(map(stem, terms_for(entity)))
            or (whole and whole in map(labels.key, [*entity.aliases, *_present_labels(entity.relations)]))
        ]

    def synonyms(self) -> list[list[str]]:
        """For each person and pet that has a name, the words by which the user might speak of them."""
        return [terms_for(entity) for entity in self._read(PEOPLE_AND_PETS) if entity.aliases]

    def sources_of_people(self, count: int) -> list[str]:
        """For each of the people spoken of most, the id of the latest record that says who they are."""
        return self._database.column(
            """SELECT source_id, max(relations.rowid) FROM relations JOIN entities ON id = entity_id
               WHERE kind = 'person' AND label != '' AND id NOT IN (SELECT entity_id FROM rejected_entities)
               GROUP BY entity_id
               ORDER BY (SELECT count(*) FROM mentions WHERE mentions.entity_id = id) DESC LIMIT ?""",
            count,
        )

    def sources_of(self, entity_id: str) -> list[str]:
        """The ids of the records that give an entity its names and relations."""
        return self._database.column(
            """SELECT source_id FROM relations WHERE entity_id = ?1
               UNION SELECT source_id FROM aliases WHERE entity_id = ?1""",
            entity_id,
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

    def rejected(self) -> list[Entity]:
        """The entities that the user rejected, which every other method leaves out."""
        rejected = self._rejected_ids()
        return [entity for entity in self._read_all(get_args(EntityKind)) if entity.id in rejected]

    def _rejected_ids(self) -> set[str]:
        return set(self._database.column("SELECT entity_id FROM rejected_entities"))

    def _read(self, kinds: Sequence[EntityKind], *, with_mentions: bool = False) -> Iterator[Entity]:
        rejected = self._rejected_ids()
        return (one for one in self._read_all(kinds, with_mentions=with_mentions) if one.id not in rejected)

    def _read_all(self, kinds: Sequence[EntityKind], *, with_mentions: bool = False) -> Iterator[Entity]:
        """The entities of these kinds, rejected or not, except those known only from rejected facts.

        Mentions are many, so they are read only `with_mentions`.
        """
        unrejected = "LEFT JOIN beliefs ON beliefs.id = source_id WHERE status IS NOT 'rejected' AND"
        relation_rows = self._grouped(
            f"""SELECT relations.*, status, coalesce(
                    created_at, (SELECT created_at FROM messages WHERE id = relations.source_id), ''
                ) AS said_at
                FROM relations {unrejected} {_OF_KINDS} ORDER BY relations.rowid""",
            kinds,
        )
        typed_names = self._grouped(
            f"SELECT entity_id, name FROM typed_names WHERE {_OF_KINDS} ORDER BY rowid", kinds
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
            if relations := self._relations(kind, relation_rows[entity_id]):
                names = tuple(
                    dict.fromkeys(row["name"] for row in (*typed_names[entity_id], *aliases[entity_id]))
                )
                first_label = next((one.label for one in relations if not one.past), relations[0].label)
                stage: Stage = next(
                    (row["stage"] for row in mentions[entity_id] if row["stage"]), "unfreezing"
                )
                yield Entity(
                    id=entity_id,
                    kind=kind,
                    name=names[0] if names else first_label or kind,
                    aliases=names,
                    relations=relations,
                    strength=1 - _STRENGTH_DECAY ** max(len(mentions[entity_id]), 1),
                    episodes=tuple(dict.fromkeys(row["episode_id"] for row in mentions[entity_id])),
                    closeness=_closeness(kind, relations),
                    stage=None if kind != "goal" else "frozen" if relations[0].past else stage,
                )

    def _relations(self, kind: EntityKind, rows: list[sqlite3.Row]) -> tuple[Relation, ...]:
        """An entity's relations. Receipts that gave only its name come last, under an empty label.

        A thing's relation ends with the facts that tell of it. A person's does not, since "My sister lives in
        Oslo" is replaced when she moves: it ends only with a label such as "ex".
        """
        groups = defaultdict(list)
        for row in sorted(rows, key=lambda row: not row["label"]):
            groups[row["subject_id"], labels.key(row["label"])].append(row)
        return tuple(
            Relation(
                subject=subject,
                label=group[0]["label"],
                receipts=tuple(dict.fromkeys(row["quote"] for row in group)),
                past=_is_overturned(group[0], rows)
                or (kind not in PEOPLE_AND_PETS and all(map(self._is_contradicted, group))),
            )
            for (subject, _), group in groups.items()
        )

    def _is_contradicted(self, relation_row: sqlite3.Row) -> bool:
        """Whether a relation's fact no longer holds. If a fuller fact took it in, that one decides."""
        return relation_row["status"] == "superseded" and not self._database.value(
            """WITH RECURSIVE fuller (id) AS (
                   SELECT ? UNION SELECT successor_id FROM fuller JOIN facts USING (id)
                   JOIN evidence ON fact_id = id AND source_id = successor_id AND log_odds = 0)
               SELECT 1 FROM fuller CROSS JOIN beliefs USING (id) WHERE status IN ('current', 'doubted')""",
            relation_row["source_id"],
        )

    def _grouped(self, sql: str, kinds: Sequence[EntityKind]) -> defaultdict[str, list[sqlite3.Row]]:
        groups = defaultdict(list)
        for row in self._database.run(sql, json_list(kinds)):
            groups[row["entity_id"]].append(row)
        return groups


def terms_for(entity: Entity) -> list[str]:
    """The words by which the user might speak of a person or a pet."""
    if entity.kind not in PEOPLE_AND_PETS:
        return []
    first_names = (name.split()[0] if "." not in name else name.split()[-1] for name in entity.aliases)
    return list(dict.fromkeys([*first_names, *map(labels.spoken_as, _present_labels(entity.relations))]))


def _present_labels(relations: Sequence[Relation]) -> list[str]:
    """The labels of those relations that are to the user, and have not ended."""
    return [one.label for one in relations if one.label and one.subject is None and not one.past]


def _is_overturned(row: sqlite3.Row, rows: Sequence[sqlite3.Row]) -> bool:
    """Whether the latest word on a relation is its opposite: "ex" after "wife", or "wife" after "ex".

    `rows` are all of the entity's, in the order that they were stored. If one source says both, it has ended.
    """
    label = row["label"]
    alike = [
        other
        for other in rows
        if other["subject_id"] == row["subject_id"]
        and (other["label"] == label or labels.are_alike(label, other["label"]))
    ]
    sources = [other["source_id"] for other in alike]
    latest = max(alike, key=lambda other: (other["said_at"], sources.index(other["source_id"])))
    ended = any(labels.ended_by(one["label"]) for one in alike if one["source_id"] == latest["source_id"])
    return ended != bool(labels.ended_by(label))


def _closeness(kind: EntityKind, relations: tuple[Relation, ...]) -> Closeness | None:
    if kind != "person":
        return None
    tiers = {tier_of(label) for label in _present_labels(relations) if not labels.ended_by(label)}
    return next((tier for tier in _CLOSENESS if tier in tiers), "neutral")
