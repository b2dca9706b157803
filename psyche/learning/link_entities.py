"""Adding the people and things that a text mentions to the graph of entities."""

from dataclasses import replace

from psyche.mnemosyne.english import cues, names, subjects
from psyche.mnemosyne.english.evidence import Statement
from psyche.mnemosyne.english.words import RELATIONS, USER, read, stem, stems
from psyche.mnemosyne.facts.entities import Entities, terms_for

_SHARE_OF_WORDS = 0.5
_NOT_TRUE_NOW = frozenset({"not", "past", "said", "maybe"})


def link_entities(entities: Entities, clause: str, quote: str, fact_id: str | None, message_id: str) -> None:
    """Adds the relatives, things and nicknames in a clause to the graph.

    A relative is added even from a passing remark. A thing needs a fact, and is deleted with that fact.
    """
    source_id = fact_id or message_id
    for relative in names.relatives(clause):
        # "I don't speak to my sister" has a sister in it. "I don't have a sister" has none.
        if (
            relative.name
            or f"my {relative.label}" in clause.lower()
            or not any(word.guards for word in read(clause))
        ):
            entities.add(relative, source_id, quote)
    for thing in names.things(clause) if fact_id else ():
        words = [word for word in read(clause) if word.stem in stems(f"the {thing.name}")]
        if words and (thing.label == "origin" or not words[0].guards & _NOT_TRUE_NOW):
            entities.add(replace(thing, whose=_owner_name(words[0].owner)), source_id, quote)
    for name, alias in names.aliases(quote):
        for entity in entities.find(name.split()[0])[:1]:
            entities.name(entity.id, alias, source_id)


def record_mentions(entities: Entities, message_id: str, statements: list[Statement]) -> None:
    """Records which entities a message mentions and, for a goal, the stage that it has reached."""
    sentences = {statement.text: subjects.spelled(statement.text) for statement in statements}
    for entity in entities.followed() if sentences else ():
        terms = {stem(term) for term in terms_for(entity)}
        words = terms or stems(f"the {entity.name}")
        needed = 1 if terms or len(words) == 1 else max(2, _SHARE_OF_WORDS * len(words))
        if mentioning := [
            text for text, sentence_words in sentences.items() if len(words & sentence_words) >= needed
        ]:
            entities.mention(
                entity.id, message_id, cues.stage_in(" ".join(mentioning)) if entity.kind == "goal" else None
            )


def _owner_name(owner: frozenset[str]) -> str:
    """The word that best identifies an owner: a name if there is one, since a relation may fit two people."""
    return "" if owner == USER else min(owner, key=lambda word: (word in RELATIONS, word))
