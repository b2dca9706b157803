"""One turn: feel, recall, fit, generate and store. The chat, the API, MCP and drafts all come here."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from psyche.core import note
from psyche.core.agenda_note import AgendaNote
from psyche.core.context import WorkingContext
from psyche.core.document_note import DocumentNote
from psyche.core.draft_note import DraftNote
from psyche.core.fit import fit
from psyche.core.long_text import abridging
from psyche.core.long_text.request import request_in
from psyche.core.mood_tracker import MoodTracker
from psyche.core.transcripts.transcript import Transcript
from psyche.elpis.backend import Sampling
from psyche.mnemosyne.search.unasked.for_note import NoteRecall
from psyche.phrases import memory_line
from psyche.types.events import Notice, Recalled, ReplyEvent
from psyche.types.knowledge import Cost
from psyche.types.messages import Clock, Excerpt, Message


@dataclass(frozen=True)
class TurnEngine:
    mood: MoodTracker
    recall: NoteRecall
    draft_note: DraftNote
    clock: Clock

    async def take_turn(self, transcript: Transcript, sampling: Sampling) -> AsyncGenerator[ReplyEvent]:
        """Writes the next reply to a transcript or, for a draft, reads the prompt that it would have.

        The transcript's message is in the store already, if it is ever to be. For a caller, the first event
        comes only once the prompt is known to fit.
        """
        conversation, message = transcript.conversation, transcript.message
        store, backend = conversation.store, conversation.backend
        with transcript.recording_reply(self.clock) as reply:
            if source := await transcript.text_to_abridge():
                async with aclosing(abridging.abridge(conversation, message, source)) as progress:
                    async for step in progress:
                        yield step
                message = transcript.message = store.messages.get(message.id)
            if transcript.needs_note:
                self.mood.set_temperament(conversation.persona)
            if transcript.needs_note and not transcript.is_retry:
                mood_line = await self.mood.appraise_message(store, message, keep=transcript.remembers)
                message = replace(message, mood_line=mood_line)

            # Fitted before recalling as well as after, so that what is dropped can be recalled at once.
            context = await fit(transcript, (await transcript.load()).with_note_of(message))
            noted = await self._recall_for(transcript, context, message) if transcript.needs_note else message
            if noted != message:
                message = noted
                context = await fit(transcript, context.with_note_of(message))

            if transcript.remembers:
                with store.transaction():
                    store.notes.save(message)
                    transcript.save(context)
                    reply.cite([message.id, *message.noted_ids])
                    if message.abridgement:
                        reply.cite([message.abridgement.source_id])
            yield Recalled(message.recalled)
            if message.abridgement and transcript.needs_note:
                yield Notice(abridging.what_was_done(message))
            if transcript.cut_a_result(context):
                yield Notice("A result was cut to fit the model's window.")

            prompt = await transcript.prompt(context)
            if not transcript.plain:
                sampling = replace(sampling, bias=self.mood.bias(store), unwanted_opening=note.OPENING)
            model_events = backend.warm(prompt) if prompt.is_draft else backend.generate(prompt, sampling)
            async with aclosing(model_events):
                async for event in model_events:
                    reply.add(event)
                    yield event
            if transcript.is_draft:
                self.draft_note.was_read(message)

    async def _recall_for(self, transcript: Transcript, context: WorkingContext, message: Message) -> Message:
        """The message with its note: what Psyche has just asked about, what is recalled, and the agenda."""
        conversation, budget, began = transcript.conversation, await transcript.budget(), time.monotonic()
        asked = tuple(excerpt for excerpt in message.recalled if excerpt.annotation == "asked")
        agenda_note = AgendaNote(self.recall.store, message, conversation.persona.recalls)
        text = request_in(conversation.store, message) if message.abridgement else message.content
        visible = transcript.visible_ids(context.with_note_of(replace(message, recalled=asked)))
        found = await self.recall.recollect(
            text,
            visible=visible,
            noted={excerpt.memory.id for earlier in context.messages[:-1] for excerpt in earlier.recalled},
            previous=next((m.content for m in reversed(context.messages[:-1]) if m.role == "user"), ""),
            wanted=conversation.persona.recalls,
            looks_ahead=agenda_note.looks_ahead,
        )
        room = budget.note_looking_back if found.looks_back else budget.note
        choose = partial(note.choose, backend=conversation.backend, room=room)
        recalled = await choose(agenda_note.without_other_days(found.excerpts))
        if found.looks_back:
            recalled = tuple(sorted(recalled, key=lambda excerpt: excerpt.memory.created_at))
        else:
            recalled = await self.draft_note.steadied(message, recalled, choose, is_draft=transcript.is_draft)
        document_note = DocumentNote(conversation, self.recall, self.draft_note, message, text)
        seen = visible | {excerpt.memory.id for excerpt in recalled}
        recalled += await document_note.passages(found.documents, seen, is_draft=transcript.is_draft)
        if not transcript.is_draft:
            self.draft_note.was_sent()
        if transcript.remembers:
            await self._record_recall(transcript, message, recalled, seconds=time.monotonic() - began)
        agenda = agenda_note.lines(context.messages[:-1], room=room, is_draft=transcript.is_draft)
        return replace(message, recalled=asked + recalled, dreams=found.dreams if room else (), agenda=agenda)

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
