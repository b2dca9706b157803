"""One reply, from the stored conversation to the stored answer."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta

from psyche.core import note, tool_results
from psyche.core.context import WorkingContext
from psyche.core.conversation import Conversation
from psyche.elpis.backend import Sampling
from psyche.mnemosyne.search.recall import Recall
from psyche.types.errors import InputError
from psyche.types.events import (
    Notice,
    Recalled,
    ReplyEnded,
    ReplyEvent,
    TextDelta,
    ThoughtDelta,
    ToolRequested,
)
from psyche.types.messages import Clock, Message

_SAVE_EVERY = timedelta(seconds=0.5)


async def answer(
    conversation: Conversation,
    question: Message,
    recall: Recall,
    sampling: Sampling,
    clock: Clock,
    *,
    again: bool,
) -> AsyncGenerator[ReplyEvent]:
    """Writes the question's next reply, which follows any earlier ones and their tools' results.

    The reply is stored as interrupted until it ends, so that is how any failure leaves it.
    """
    messages = conversation.store.messages
    position = messages.end_of_exchange(question)
    replaced = messages.between(question.episode_id, question.position + 1, position) if again else []
    reply = Message(question.episode_id, position, "assistant", "", clock(), question.origin, "interrupted")
    messages.add(reply, streaming=True)
    saved_at = reply.created_at
    try:
        context = await conversation.context(before=question.position + 1 if again else position)
        if question.position < context.start:
            raise InputError("That message has left the working context. Send it again.")
        if context.messages[-1].id == question.id:
            context = await with_note(conversation, context, recall)
            question = context.messages[-1]
            if question.recalled:
                messages.save_note(question)
            yield Recalled(question.recalled)
        else:
            context = await _with_results(conversation, context)
            if any(
                tool_results.shown(call) != tool_results.output(call) for call in context.messages[-1].calls
            ):
                yield Notice("A result was cut to fit the model's window.")
        conversation.save(context)
        messages.save(reply, streaming=True, sources=[question.id, *(e.memory.id for e in question.recalled)])
        prompt = await conversation.prompt(context, answering=True)
        async with aclosing(conversation.backend.generate(prompt, sampling)) as events:
            async for event in events:
                reply = _extended(reply, event)
                if replaced and (reply.content or reply.calls):
                    conversation.store.discard(replaced)
                    replaced = []
                if isinstance(event, ReplyEnded) or abs(clock() - saved_at) >= _SAVE_EVERY:
                    messages.save(reply, streaming=True)
                    saved_at = clock()
                yield event
    except InputError:
        if not replaced:
            messages.save(replace(question, status="discarded"))
        reply = replace(reply, status="discarded")
        raise
    finally:
        messages.save(replace(reply, status="discarded") if replaced else reply)


async def with_note(conversation: Conversation, context: WorkingContext, recall: Recall) -> WorkingContext:
    # Fitted before recalling as well as after, so that what is dropped can be recalled straight away.
    context = await conversation.fit(context)
    question = context.messages[-1]
    if any(e.annotation != "asked" for e in question.recalled):  # It is being retried, and its note stays.
        return context
    queued = conversation.store.messages.between(question.episode_id, question.position)
    seen = {*context.memory_ids, *(message.id for message in queued)}
    previous = next((m.content for m in reversed(context.messages[:-1]) if m.role == "user"), "")
    hits = await recall.search(question.content, note.HITS, seen, previous, conversation.persona.recalls)
    if recalled := await note.choose(hits, (await conversation.budget()).note, conversation.backend):
        question = replace(question, recalled=question.recalled + recalled)
        context = await conversation.fit(context.with_message(question))
    return context


async def _with_results(conversation: Conversation, context: WorkingContext) -> WorkingContext:
    last = context.messages[-1]
    room = (await conversation.budget()).tool_output // max(len(last.calls), 1)
    calls = [await tool_results.cut_to(call, room, conversation.backend) for call in last.calls]
    return await conversation.fit(context.with_message(replace(last, calls=tuple(calls))))


def _extended(reply: Message, event: ReplyEvent) -> Message:
    match event:
        case TextDelta(text):
            return replace(reply, content=reply.content + text)
        case ThoughtDelta(text):
            return replace(reply, thought=reply.thought + text)
        case ToolRequested(call):
            return replace(reply, calls=(*reply.calls, call))
        case ReplyEnded(finish_reason):
            return replace(reply, status="cut" if finish_reason == "length" else "complete")
        case _:
            return reply
