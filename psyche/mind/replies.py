"""The operations that take a turn. Each queues for the model, and hands the engine a transcript."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from psyche.config import Settings
from psyche.core.conversation import Conversation
from psyche.core.transcripts import caller_history, user_messages
from psyche.core.transcripts.callers import CallersTranscript, PlainTranscript
from psyche.core.transcripts.stored import DraftTranscript, StoredTranscript
from psyche.core.transcripts.transcript import Transcript
from psyche.core.turn import TurnEngine
from psyche.elpis.backend import Backend, Sampling
from psyche.mind.model_access import ModelAccess
from psyche.mind.operations.agenda import AgendaOperations
from psyche.mind.personas import PersonaResolver
from psyche.mind.reply_status import ReplyStatus
from psyche.mind.stores import Stores
from psyche.mnemosyne.forgetting import removal
from psyche.types.calls import Options
from psyche.types.completions import Completion
from psyche.types.errors import BusyError, InputError, PsycheError
from psyche.types.events import CompletionEvent, EpisodeUsed, ReplyEnded, ReplyEvent
from psyche.types.messages import Excerpt, Message

MAX_QUEUE = 64


@dataclass
class Replies:
    settings: Settings
    stores: Stores
    backend: Backend
    personas: PersonaResolver
    engine: TurnEngine
    model_access: ModelAccess
    agenda: AgendaOperations
    waiting_completions: int = 0
    latest: Conversation | None = None
    """The most recent stored conversation. Its prompt cache is saved at exit."""
    _answering: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def conversation(self, episode_id: str, options: Options) -> Conversation:
        store, persona = self.stores.of_episode(episode_id), self.personas.for_episode(episode_id)
        return Conversation(self.settings, store, self.backend, episode_id, persona, options)

    async def respond(
        self, message: Message, options: Options, *, again: bool, on_screen: bool
    ) -> AsyncGenerator[ReplyEvent]:
        """An episode that is not `on_screen` has no pauses to refresh its profile in, so that is done now."""
        async with self._answering.setdefault(message.id, asyncio.Lock()), self.model_access.foreground():
            conversation = self.conversation(message.episode_id, options)
            private = self.stores.is_private(message.episode_id)
            if not private:
                self.latest = conversation
            if not on_screen:
                await self._refresh_profile(conversation)
            # Read again, because earlier replies may have moved it while it waited.
            transcript = StoredTranscript(
                conversation, conversation.store.messages.get(message.id), again=again
            )
            async with aclosing(self._take_turn(transcript, self._sampling(), logged=not private)) as events:
                async for event in events:
                    yield event

    async def complete(self, request: Completion) -> AsyncGenerator[CompletionEvent]:
        if self.waiting_completions >= MAX_QUEUE:
            raise BusyError(f"{MAX_QUEUE} requests are waiting for the model already. Try again shortly.")
        self.waiting_completions += 1
        try:
            async with aclosing(self._complete(request)) as events:
                async for event in events:
                    yield event
        finally:
            self.waiting_completions -= 1

    async def read_ahead(
        self, episode_id: str, options: Options, text: str, asked: Sequence[Excerpt]
    ) -> None:
        """Has the model read the prompt that this draft would have. It runs as background work."""
        draft = DraftTranscript(self.conversation(episode_id, options), text, asked, self.engine.clock())
        if not draft.message.content:  # Its first word is still being typed.
            return
        with suppress(InputError):  # The draft is too long, which the user is told on sending it.
            async with aclosing(self.engine.take_turn(draft, self._sampling())) as events:
                async for _ in events:
                    pass

    async def discard_last(self, episode_id: str) -> None:
        store = self.stores.of_episode(episode_id)
        message = user_messages.last_changeable(store, episode_id)
        async with self._answering.setdefault(message.id, asyncio.Lock()):  # A stop may still be on its way.
            self.model_access.scheduler.preempt()  # A summary of the message may be under way.
            # Read again, because earlier replies may have moved it while it waited.
            removal.discard(store, store.messages.exchange(store.messages.get(message.id)))
        self.model_access.refresh_index()

    async def save_prompt_cache(self) -> None:
        if self.latest and self.model_access.bus.status.context_size:
            with suppress(PsycheError):
                await self.backend.save(await self.latest.prompt(await self.latest.context()))

    async def trim_prompt_cache(self) -> None:
        """After an erasure. The cache keeps what it still shares with the latest conversation."""
        latest, self.latest, prompt = self.latest, None, None
        if latest and self.model_access.bus.status.context_size:
            with suppress(PsycheError):  # The episode may have been erased too.
                prompt, self.latest = await latest.prompt(await latest.context()), latest
        await self.backend.keep_only(prompt)

    async def _complete(self, request: Completion) -> AsyncGenerator[CompletionEvent]:
        store, now, persona = self.stores.lasting, self.engine.clock(), self.personas.read(None)
        history = await caller_history.read(request.turns)
        episode_id, message_id = history.exchanges[0].place, None  # For a plain request, only a cache's key.
        if not request.plain:
            episode_id, message_id = await user_messages.store_from_caller(
                store, history, origin=request.origin, now=now, persona=persona.key
            )
        if message_id:
            self.agenda.read(store.messages.get(message_id))
        sampling = replace(self._sampling(request.max_tokens, request.temperature), controls=request.controls)
        async with self.model_access.foreground():
            if request.plain:
                conversation = Conversation(
                    self.settings, store, self.backend, episode_id, persona, request.options
                )
                transcript = PlainTranscript(conversation, request, history, now)
            else:
                conversation = self.conversation(episode_id, request.options)
                await self._refresh_profile(conversation)
                transcript = CallersTranscript(conversation, request, history, now, message_id)
            async with aclosing(self._take_turn(transcript, sampling, logged=True)) as events:
                async for event in events:
                    if isinstance(event, ReplyEnded) and transcript.remembers:
                        yield EpisodeUsed(episode_id)
                    yield event

    async def _refresh_profile(self, conversation: Conversation) -> None:
        if refreshed := await conversation.refreshed(await conversation.opening(), self.engine.clock()):
            conversation.save(refreshed)

    async def _take_turn(
        self, transcript: Transcript, sampling: Sampling, *, logged: bool
    ) -> AsyncGenerator[ReplyEvent]:
        status = ReplyStatus(self.model_access.bus, transcript.conversation.episode_id, logged=logged)
        async with aclosing(self.engine.take_turn(transcript, sampling)) as events:
            async for event in events:
                status.observe(event)
                yield event

    def _sampling(self, max_tokens: int | None = None, temperature: float | None = None) -> Sampling:
        model = self.settings.model
        return Sampling(
            max_tokens or model.max_reply_tokens,
            model.fixed_temperature if temperature is None else temperature,
        )
