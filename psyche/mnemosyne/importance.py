"""How much a memory matters, and how that fades."""

import re
from collections.abc import Sequence
from datetime import timedelta

from psyche.types.feelings import TIERS, Appraisal, Mood
from psyche.types.messages import Message

_MARKED_IMPORTANT = re.compile(r"\b(remember|important|note that)\b", re.IGNORECASE)
_REQUEST_TO_REMEMBER = re.compile(
    r"""(?: (?:^|[.!,:]\s+) (?:(?:please|and|also|just)\s+)* | \b(?:need|want|like)\ you\ to\s+ )
        (?:remember|don['’]?t\ forget|note\ that|keep\ in\ mind)
        (?!\ (?:when|how|what|(?:that|the)\ time)\b) (?:\ that\b|[\s:,]+\w) [^.!?]* (?:[.!]|$|,\ \w+\?)
      | \b(?:can|could|will|would)\ you\ (?:please\ )?remember
        \ (?:that|this|i\b|my\ [^?]*\b(?:is|are)\ \w)""",
    re.IGNORECASE | re.VERBOSE,
)
_KEPT_PER_DAY = 0.95
_MIN_VIVIDNESS = 0.1


def asks_to_remember(text: str) -> bool:
    """Whether the text asks Psyche to remember something. "Do you remember?" does not count."""
    return bool(_REQUEST_TO_REMEMBER.search(text.strip()[:500]))


def vividness(age: timedelta, salience: float, *, pinned: bool) -> float:
    if pinned or salience > TIERS["high"]:
        return 1.0
    return max(_MIN_VIVIDNESS, float(_KEPT_PER_DAY ** (max(age, timedelta()) / timedelta(days=1))))


def weigh(
    message: Message, replies: Sequence[Message], appraisal: Appraisal | None, mood: Mood | None
) -> float:
    """An exchange's importance, from 0 to 1."""
    reply_text = "".join(reply.content for reply in replies)
    outcomes = {call.result.outcome for reply in replies for call in reply.calls if call.result}
    weight = 0.0
    if len(reply_text) > 200:
        weight += 0.15
    if len(reply_text) > 500:
        weight += 0.15
    if "```" in message.content + reply_text:
        weight += 0.25
    if outcomes & {"ok", "failed"}:
        weight += 0.2
    if "failed" in outcomes:
        weight += 0.15
    if mood and max(abs(mood.valence), abs(mood.arousal)) > 0.5:
        weight += 0.15
    if _MARKED_IMPORTANT.search(message.content):
        weight += 0.3
    return max(min(1.0, round(weight, 2)), appraisal.salience if appraisal else 0)
