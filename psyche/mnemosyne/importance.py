"""How much an exchange matters, from 0 to 1."""

import re
from collections.abc import Sequence

from psyche.messages import Message

_MARKED = re.compile(r"\b(remember|important|note that)\b", re.IGNORECASE)


def weigh(question: Message, replies: Sequence[Message]) -> float:
    written = "".join(reply.content for reply in replies)
    outcomes = {call.result.outcome for reply in replies for call in reply.calls if call.result}
    weights = (
        0.15 * ((len(written) > 200) + (len(written) > 500)),
        0.25 * ("```" in question.content + written),
        0.2 * bool(outcomes & {"ok", "failed"}),
        0.15 * ("failed" in outcomes),
        0.3 * bool(_MARKED.search(question.content)),
    )
    return min(1.0, round(sum(weights), 2))
