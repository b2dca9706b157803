"""One turn, from the user's words to a stored reply."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

from psyche.core import note
from psyche.core.conversation import Conversation
from psyche.elpis.backend import Prompt, Sampling
from psyche.errors import InputError
from psyche.events import Recalled, ReplyEnded, ReplyEvent, TextDelta, ThoughtDelta
from psyche.messages import MAX_MESSAGE_CHARACTERS, Clock, Message
from psyche.mnemosyne.recall import Recall
from psyche.text import well_formed

_SAVE_EVERY = timedelta(seconds=0.5)
_HITS = 10


def accept(conversation: Conversation, text: str, origin: str, clock: Clock) -> tuple[Message, Message]:
    """Commits the user's message, and a place for the reply.

    The reply is stored as interrupted until it ends, so that is how any failure leaves it.
    """
    if not text.strip():
        raise InputError("The message is empty. Write something to send.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise InputError(f"That message is over {MAX_MESSAGE_CHARACTERS:,} characters. Send it in parts.")
    store = conversation.store
    episode = store.episodes.get(conversation.episode_id)
    question = Message(episode.id, store.messages.end(episode.id), "user", well_formed(text), clock(), origin)
    reply = Message(episode.id, question.position + 1, "assistant", "", clock(), origin, "interrupted")
    with store.transaction():
        store.messages.save(question)
        store.messages.save(reply, streaming=True)
    return question, reply


async def answer(
    conversation: Conversation,
    exchange: tuple[Message, Message],
    recall: Recall,
    sampling: Sampling,
    clock: Clock,
) -> AsyncGenerator[ReplyEvent]:
    messages = conversation.store.messages
    question, reply = exchange
    saved_at = reply.created_at
    try:
        question, prompt = await _prepare(conversation, question, recall)
        sources = [question.id, *(excerpt.memory.id for excerpt in question.recalled)]
        messages.save(reply, streaming=True, sources=sources)
        yield Recalled(question.recalled)
        async with aclosing(conversation.backend.generate(prompt, sampling)) as events:
            async for event in events:
                reply = _extended(reply, event)
                if isinstance(event, ReplyEnded) or abs(clock() - saved_at) >= _SAVE_EVERY:
                    messages.save(reply, streaming=True)
                    saved_at = clock()
                yield event
    except InputError:
        messages.save(replace(question, status="discarded"))
        reply = replace(reply, status="discarded")
        raise
    finally:
        messages.save(reply)


async def _prepare(conversation: Conversation, question: Message, recall: Recall) -> tuple[Message, Prompt]:
    budget = await conversation.budget()
    context = await conversation.context(before=question.position)
    # Fitted twice, so that what the first fit drops can be recalled straight away.
    context = await conversation.fit(context, question)
    hits = await recall.search(question.content, _HITS, exclude={question.id, *context.memory_ids})
    noted = replace(question, recalled=await note.choose(hits, budget.note, conversation.backend))
    if noted.recalled:
        context = await conversation.fit(context, noted)
    with conversation.store.transaction():
        conversation.store.messages.save_note(noted)
        conversation.save(context)
    return noted, conversation.prompt(context, noted)


def _extended(reply: Message, event: ReplyEvent) -> Message:
    match event:
        case TextDelta(text):
            return replace(reply, content=reply.content + text)
        case ThoughtDelta(text):
            return replace(reply, thought=reply.thought + text)
        case ReplyEnded(finish_reason):
            return replace(reply, status="cut" if finish_reason == "length" else "complete")
        case _:
            return reply
