"""One turn: feel, recall, fit, generate and store. The chat, the API, MCP and drafts all come here."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace

from psyche.core import note
from psyche.core.context import WorkingContext
from psyche.core.fit import fit
from psyche.core.mood_tracker import MoodTracker
from psyche.core.transcripts.transcript import Transcript
from psyche.elpis.backend import Sampling
from psyche.mnemosyne.search.recall import Recall
from psyche.phrases import memory_line
from psyche.types.events import Notice, Recalled, ReplyEvent
from psyche.types.knowledge import Cost
from psyche.types.messages import Clock, Excerpt, Message


@dataclass(frozen=True)
class TurnEngine:
    mood: MoodTracker
    recall: Recall
    clock: Clock

    async def take_turn(self, transcript: Transcript, sampling: Sampling) -> AsyncGenerator[ReplyEvent]:
        """Writes the next reply to a transcript or, for a draft, reads the prompt that it would have.

        The transcript's message is in the store already, if it is ever to be. The first event comes only
        once the prompt is known to fit.
        """
        conversation, message = transcript.conversation, transcript.message
        store, backend = conversation.store, conversation.backend
        with transcript.recording_reply(self.clock) as reply:
            if transcript.needs_note:
                self.mood.set_temperament(conversation.persona)
                mood_line = await self.mood.appraise_message(store, message, keep=transcript.remembers)
                message = replace(message, mood_line=mood_line)

            # Fitted before recalling as well as after, so that what is dropped can be recalled at once.
            context = await fit(transcript, (await transcript.load()).with_note_of(message))
            recalled = (
                await self._recall_for(transcript, context) if transcript.needs_note else message.recalled
            )
            if recalled != message.recalled:
                message = replace(message, recalled=recalled)
                context = await fit(transcript, context.with_note_of(message))

            if transcript.remembers:
                with store.transaction():
                    store.messages.save_note(message)
                    transcript.save(context)
                    reply.cite([message.id, *(excerpt.memory.id for excerpt in message.recalled)])
            yield Recalled(message.recalled)
            if transcript.cut_a_result(context):
                yield Notice("A result was cut to fit the model's window.")

            prompt = await transcript.prompt(context)
            if not transcript.plain:
                sampling = replace(sampling, bias=self.mood.bias(store))
            model_events = backend.warm(prompt) if prompt.is_draft else backend.generate(prompt, sampling)
            async with aclosing(model_events):
                async for event in model_events:
                    reply.add(event)
                    yield event

    async def _recall_for(self, transcript: Transcript, context: WorkingContext) -> tuple[Excerpt, ...]:
        """The memories for the note: any that Psyche has just asked about, then those that it recalls."""
        conversation, message = transcript.conversation, transcript.message
        budget, began = await transcript.budget(), time.monotonic()
        asked = tuple(excerpt for excerpt in message.recalled if excerpt.annotation == "asked")
        visible = transcript.visible_ids(context.with_note_of(replace(message, recalled=asked)))
        hits = await self.recall.search(
            message.content,
            note.hits_to_search_for(budget.memories_in_note),
            exclude=visible,
            previous=next((m.content for m in reversed(context.messages[:-1]) if m.role == "user"), ""),
            wanted=conversation.persona.recalls,
        )
        recalled = await note.choose(
            hits, conversation.backend, room=budget.note, count=budget.memories_in_note
        )
        if transcript.remembers:
            await self._record_recall(transcript, message, recalled, seconds=time.monotonic() - began)
        return asked + recalled

    async def _record_recall(
        self, transcript: Transcript, message: Message, recalled: tuple[Excerpt, ...], *, seconds: float
    ) -> None:
        """What was recalled goes in the log, and may move the mood."""
        store, backend = transcript.conversation.store, transcript.conversation.backend
        tokens = sum(await backend.count([memory_line(excerpt) for excerpt in recalled])) if recalled else 0
        ids = [excerpt.memory.id for excerpt in recalled]
        with store.transaction():
            store.operation_log.record("recall", ids, message.id, self.clock(), Cost(tokens, seconds))
            self.mood.react_to_recall(store, message.id, recalled)
