"""Signs that the user is not speaking for themselves, or does not mean it.

They are a check on the models that cannot tell, and are never applied to a fully trusted one.
"""

import re
from collections.abc import Sequence

_FIRST_PERSON = re.compile(r"(?i)\b(i|im|ive|my|me|we|our)\b")
_PLAY_BEGINS = re.compile(
    r"(?i)\b(role.?play\w*|let['’]?s (play|pretend)|pretend (that|you|to be|i)|act as|(i\W?ll|you) be the)\b"
)
_PLAY_ENDS = re.compile(
    r"(?i)\b(out of character|ooc|real life|irl|for real|(stop|end) the (game|role.?play))\b"
)
_SUPPOSES = re.compile(
    r"(?i)\b(if|suppos(e|ing)|imagine|hypothetically|i wish|dream(t|ed)|in my dream)\b|^say i\b"
)
_TAKES_BACK = re.compile(r"(?i)\b((just|only) (kidding|joking)|jk|not really|yeah,? right)\b|\s/s\b")
_QUOTATION = re.compile(r'["“„][^"“”]{12,}(["”“]|\Z)')
_RETRACTION_CHARACTERS = 40


def is_first_person(sentence: str) -> bool:
    return bool(_FIRST_PERSON.search(sentence))


def is_meant(text: str, span: range, earlier: Sequence[str], following: str) -> bool:
    """Whether a part of a message is the user's own assertion. `earlier` and `following` are theirs too."""
    sentence_start = max(text.rfind(mark, 0, span.start) for mark in ".!?\n") + 1
    return not (
        _is_playing([*earlier, text[: span.stop]])
        or _SUPPOSES.search(text[sentence_start : span.stop].strip())
        or any(match.start() <= span.start < match.end() for match in _QUOTATION.finditer(text))
        or _TAKES_BACK.search(text, span.stop)
        or (len(following) <= _RETRACTION_CHARACTERS and _TAKES_BACK.search(following))
    )


def _is_playing(texts: Sequence[str]) -> bool:
    for text in reversed(texts):
        if _PLAY_ENDS.search(text):
            return False
        if _PLAY_BEGINS.search(text):
            return True
    return False
