"""Recognises requests that a chat program makes for itself, which are not the user's to remember."""

import re
from collections.abc import Sequence

from psyche.types.completions import Turn

_OPENING_CHARACTERS = 600
_IN_INSTRUCTIONS = re.compile(
    r"""\s*( you\ are\ [^.]{0,60}\b( title\ generator | summari[sz]ation\ (agent|assistant)
                                   | (that|who)\ (generates|writes)\b[^.]{0,40}\b(commit\ messages?|titles?)
                                   | tasked\ with\ summari[sz]ing )
           | \W*(briefly\W+)?summari[sz]e\b[^.]{0,40}\bconversation
           | (generate|write|create)\b[^.]{0,40}\b(commit\ message|title) )""",
    re.IGNORECASE | re.VERBOSE,
)
_AS_A_MESSAGE = re.compile(
    r"""\s*( \#\#\#\ Task:
           | (please\ )?(generate|create|write|provide)\ a\b.{0,40}\btitle\b.{0,60}\b(conversation|chat)
           | given\ the\ following\b.{0,60}\btitle
           | (generate|write)\ a\b.{0,30}\bcommit\ message )""",
    re.IGNORECASE | re.VERBOSE,
)


def is_housekeeping(turns: Sequence[Turn]) -> bool:
    """Whether the turns ask for a title, tags, a commit message or a summary.

    Only a prompt's opening is checked, because that is where a long prompt says what it is for.
    """
    instructions = next((turn.content for turn in turns if turn.role == "system"), "")
    question = next((turn.words for turn in reversed(turns) if turn.role == "user"), "")
    return bool(
        _IN_INSTRUCTIONS.match(instructions[:_OPENING_CHARACTERS])
        or _AS_A_MESSAGE.match(question[:_OPENING_CHARACTERS])
    )
