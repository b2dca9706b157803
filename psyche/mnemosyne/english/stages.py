"""The stage that a goal has reached, by the words in which the user speaks of it."""

import re

from psyche.types.knowledge import Stage

_CUES: dict[Stage, str] = {
    "refreezing": "habit|routine|second nature|achieved|reached|did it|finished|completed|passed|paid off",
    "frozen": "gave up|given up|on hold|stuck|not started|putting (it )?off|keep meaning|some ?day|stalled",
    "changing": "started|began|signed up|enrolled|progress|practi[sc]ing|training|saving|working on|so far",
    "unfreezing": "want|hope|hoping|plan|planning|aim|intend|decided|goal",
}


def stage_in(text: str) -> Stage | None:
    return next((stage for stage, cues in _CUES.items() if re.search(rf"(?i)\b({cues})\b", text)), None)
