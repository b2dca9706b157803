"""Which of the user's messages are too painful to show, and which worries are over."""

from datetime import datetime

from psyche.elpis.mood.rules import CARE_LINE
from psyche.mnemosyne import keywords
from psyche.mnemosyne.store.store import Store
from psyche.types.feelings import speaks_of_self_harm
from psyche.types.messages import Memory, MemoryFilter

_PAINFUL_VALENCE = -0.7
_WORRIED_VALENCE, _RELIEVED_VALENCE = -0.2, 0.2
_LATER_MENTIONS = 20
_SUBJECT_CHARACTERS = 600


def is_painful(store: Store, message: Memory) -> bool:
    is_grave = message.appraisal is not None and message.appraisal.valence <= _PAINFUL_VALENCE
    called_for_care = store.messages.get(message.id).mood_line == CARE_LINE
    return is_grave or called_for_care or speaks_of_self_harm(message.text)


def is_worried(message: Memory) -> bool:
    return message.appraisal is not None and message.appraisal.valence <= _WORRIED_VALENCE


def is_resolved(store: Store, message: Memory) -> bool:
    """Whether a message was a worry, and the user has since spoken gladly of anything in it.

    It errs towards yes, since leaving an open worry alone is better than raising a closed one.
    """
    return is_worried(message) and any(
        later.appraisal and later.appraisal.valence >= _RELIEVED_VALENCE
        for later in mentions_since(store, message.text, message.created_at)
    )


def mentions_since(store: Store, text: str, since: datetime) -> list[Memory]:
    """The user's latest messages after a time that have any of a text's meaningful words."""
    terms = keywords.terms(text[:_SUBJECT_CHARACTERS])
    words = tuple(form for forms in terms for form in forms if not keywords.is_small_talk(form))
    wanted = MemoryFilter("message", since=since, role="user", holding=(words,))
    found = store.memories.latest(wanted, _LATER_MENTIONS) if words else []
    return [message for message in found if message.created_at > since]
