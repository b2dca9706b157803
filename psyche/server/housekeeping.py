"""Requests that programs make for themselves, which are no part of the user's life."""

import re
from collections.abc import Sequence

from psyche.completions import Turn

_OPENING_CHARACTERS = 600
_IN_INSTRUCTIONS = re.compile(
    r"""title\ generator | (generat|writ|creat|suggest)\w*\b.{0,60}\b(commit\ messages?|title\ (for|of))
      | summari[sz]e\b.{0,40}\bconversation | (summari[sz]ing|summary\ of)\b.{0,30}\bconversations?\b
      | context\ summari[sz]ation""",
    re.IGNORECASE | re.VERBOSE,
)
_AS_A_MESSAGE = re.compile(
    r"""\s*( \#\#\#\ Task:
           | (please\ )?(generate|create|write|provide)\ a\b.{0,40}\btitle\b.{0,60}\b(conversation|chat)
           | given\ the\ following\b.{0,60}\btitle
           | (generate|write)\ a\b.{0,30}\bcommit\ message )""",
    re.IGNORECASE | re.VERBOSE,
)


def recognised(turns: Sequence[Turn]) -> bool:
    """Titles, tags, commit messages and summaries. Only the start of a long prompt says what it is for."""
    instructions = next((turn.content for turn in turns if turn.role == "system"), "")
    question = next((turn.content for turn in reversed(turns) if turn.role == "user"), "")
    return bool(
        _IN_INSTRUCTIONS.search(instructions[: _OPENING_CHARACTERS // 3])
        or _AS_A_MESSAGE.match(question[:_OPENING_CHARACTERS])
    )
