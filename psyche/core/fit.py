"""Fitting a prompt into the model's window."""

from itertools import accumulate

from psyche.core import tool_results
from psyche.core.context import WorkingContext, shown_text
from psyche.core.transcripts.transcript import Transcript
from psyche.elpis.backend import Backend


async def fit(transcript: Transcript, context: WorkingContext) -> WorkingContext:
    """Drops the oldest half of the messages, again and again, until there is room for a reply.

    It writes no summary, since the user is waiting. What is dropped gets one in a later pause.
    """
    backend, budget = transcript.conversation.backend, await transcript.budget()
    while (size := await backend.measure(await transcript.prompt(context))) > budget.prompt:
        if half := await halfway(context, backend):
            context = await transcript.without_messages_before(half, context)
        elif lighter := transcript.lighter(context):
            context = lighter
        else:
            break
    if size > budget.largest_prompt:
        raise transcript.too_long(size, budget)
    return context


async def halfway(context: WorkingContext, backend: Backend) -> int | None:
    """The position of the user's message that best halves the tokens. None if there is only one exchange."""
    cuts = [n for n, message in enumerate(context.messages) if n and message.role == "user"]
    if not cuts:
        return None
    texts = ["".join([shown_text(one), *map(tool_results.shown, one.calls)]) for one in context.messages]
    before = [0, *accumulate(await backend.count(texts))]
    return context.messages[min(cuts, key=lambda n: abs(2 * before[n] - before[-1]))].position
