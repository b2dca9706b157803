"""Counting the messages that mention each person or thing."""

from psyche.learning.typed_message import TypedMessage
from psyche.mnemosyne import keywords
from psyche.mnemosyne.english import subjects
from psyche.mnemosyne.english.stages import stage_in
from psyche.mnemosyne.english.words import stem
from psyche.mnemosyne.facts.entities import Entities, terms_for

_SHARE_OF_WORDS = 0.5


def record_mentions(entities: Entities, message: TypedMessage) -> None:
    """Records which entities a message mentions and, for a goal, the stage that it has reached."""
    sentences = {text: subjects.spelled(text) for text in map(message.words, message.sentences())}
    for entity in entities.followed():
        terms = {stem(term) for term in terms_for(entity)}
        words = terms or {stem(forms[0]) for forms in keywords.terms(entity.name)}
        needed = 1 if terms or len(words) == 1 else max(2, _SHARE_OF_WORDS * len(words))
        if mentioning := [text for text, spelled in sentences.items() if len(words & spelled) >= needed]:
            stage = stage_in(" ".join(mentioning)) if entity.kind == "goal" else None
            entities.mention(entity.id, message.memory.id, stage)
