"""One mind. `psyche.clients.client.Client` describes each operation."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import timedelta
from functools import partial
from weakref import WeakValueDictionary

from psyche.config import Settings
from psyche.core.compaction import Compaction
from psyche.core.conversation import Conversation
from psyche.core.mood_tracker import MoodTracker
from psyche.dreams.background_loop import BackgroundLoop
from psyche.dreams.dreamer import Dreamer
from psyche.dreams.sleep import SleepCycle
from psyche.elpis.backend import Backend, ModelSource
from psyche.elpis.scheduler import Scheduler
from psyche.event_bus import EventBus
from psyche.learning.background_model import BackgroundModel
from psyche.mind import context_report, exchanges
from psyche.mind.beliefs import BeliefOperations
from psyche.mind.greeter import Greeter
from psyche.mind.history import HistoryOperations
from psyche.mind.memory import MemoryOperations
from psyche.mind.memory_tools import MemoryTools
from psyche.mind.models import ModelOperations
from psyche.mind.mood import MoodOperations
from psyche.mind.personas import PersonaResolver
from psyche.mind.relay.relay import Relay
from psyche.mind.stores import Stores
from psyche.mind.turns import Turns
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.store import Store
from psyche.personas import PersonaFiles
from psyche.text import well_formed
from psyche.types.calls import Options, ToolResult
from psyche.types.completions import Completion
from psyche.types.errors import BusyError, PsycheError
from psyche.types.events import AmbientEvent, CompletionEvent, EpisodeUsed, Erased, ReplyEvent
from psyche.types.messages import Attachment, Clock, Dream, Excerpt, Greeting
from psyche.types.status import ContextReport, Status

RESUME_WITHIN = timedelta(hours=24)

MAX_QUEUE = 64


class Mind:
    def __init__(
        self,
        settings: Settings,
        *,
        store: Store,
        index: Index | None,
        backend: Backend,
        model_source: ModelSource,
        bus: EventBus,
        keep_model: Callable[[str], None],
        drop_saved_prompt: Callable[[], None],
        personas: PersonaFiles,
        clock: Clock,
    ) -> None:
        self._settings = settings
        self._store = store
        self._stores = Stores(store)
        self._index = index
        self._backend = backend
        self._bus = bus
        self.personas = PersonaResolver(personas, self._stores, settings.chat.persona)
        self.history = HistoryOperations(self._stores)
        self._drop_saved_prompt = drop_saved_prompt
        self._clock = clock
        recall = Recall(store, index, clock, feelings=settings.mood.enabled)
        self.memory = MemoryOperations(store, index, recall, clock, self._erasing)
        self._scheduler = Scheduler()
        self._mood_tracker = MoodTracker(settings, store, index, recall, bus, clock)
        self.mood = MoodOperations(self._mood_tracker, self._stores, backend, self._foreground)
        self._turns = Turns(settings, self._mood_tracker, recall, bus, clock)
        self.models = ModelOperations(backend, model_source, keep_model, self._foreground)
        self.beliefs = BeliefOperations(store, clock, self._scheduler.preempt)
        self._greeter = Greeter(store, self.beliefs, clock, greetings=settings.chat.greetings)
        self._tools = MemoryTools(self._stores, recall, self.personas, self._mood_tracker, clock)
        self._relay = Relay(
            *(settings, store, backend, recall, self._mood_tracker, self.personas, bus, clock),
            lambda episode_id: self._conversation(episode_id, Options()),
        )
        self._completions = 0
        self._resumable: Conversation | None = None
        """The last that was answered in, of those that are kept."""
        self._answering: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._sleep = SleepCycle(store, recall, BackgroundModel(backend, bus), bus, clock)
        self._dreamer = Dreamer(backend, store, self._mood_tracker, bus, clock)
        self._background = BackgroundLoop(
            settings.dreams,
            self._scheduler,
            self._sleep,
            self._dreamer,
            bus,
            self.memory.refresh_index,
            may_generate=settings.model.on_this_machine or settings.dreams.on_remote_server,
        )

    async def close(self) -> None:
        await self._background.close()
        if self._resumable and self._bus.status.context_size:
            with suppress(PsycheError):
                await self._backend.save(await self._resumable.prompt(await self._resumable.context()))

    # Episodes

    async def open_episode(
        self, *, new: bool = False, persona: str | None = None, taken: Collection[str] = ()
    ) -> str:
        now, key = self._clock(), self.personas.read(persona).key
        recent = self._store.episodes.latest(now - RESUME_WITHIN, key, taken)
        if recent and not (new and self._store.messages.end(recent)):
            return recent
        return self._store.episodes.start(now, key)

    async def open_private(self, persona: str | None = None) -> str:
        return self._stores.open_private(self._clock(), self.personas.read(persona).key)

    async def close_private(self, episode_id: str) -> None:
        self._background.leave([episode_id])
        async with self._foreground():
            self._stores.close_private(episode_id)

    async def clear_context(self, episode_id: str) -> None:
        async with self._foreground():
            store = self._stores.of_episode(episode_id)
            store.episodes.clear_context(episode_id, store.messages.end(episode_id))

    async def context(self, episode_id: str, options: Options) -> ContextReport:
        async with self._foreground():
            return await context_report.describe(self._conversation(episode_id, options))

    # Turns

    async def greet(self, episode_id: str) -> Greeting | None:
        if self._stores.is_private(episode_id):
            return None
        return self._greeter.greet(episode_id, self.personas.for_episode(episode_id))

    async def send(
        self,
        episode_id: str,
        text: str,
        origin: str,
        attachments: Sequence[Attachment] = (),
        pasted: Sequence[str] = (),
    ) -> str:
        store = self._stores.of_episode(episode_id)
        message = exchanges.accept(store, episode_id, text, attachments, origin, self._clock(), pasted)
        await self._greeter.link_reply(message)
        return message.id

    async def respond(
        self, message_id: str, options: Options, *, again: bool = False
    ) -> AsyncGenerator[ReplyEvent]:
        self._background.suspend()
        async with self._answering.setdefault(message_id, asyncio.Lock()), self._foreground():
            store = self._stores.of_message(message_id)
            question = store.messages.get(message_id)
            conversation = self._conversation(question.episode_id, options)
            self._resumable = conversation if store is self._store else self._resumable
            reply = self._turns.answer(conversation, question, again=again, private=store is not self._store)
            async with aclosing(reply) as events:
                async for event in events:
                    yield event

    async def complete(self, request: Completion) -> AsyncGenerator[CompletionEvent]:
        if self._completions >= MAX_QUEUE:
            raise BusyError(f"{MAX_QUEUE} requests are waiting for the model already. Try again shortly.")
        self._completions += 1
        self._background.user_active()
        try:
            async with self._foreground(), aclosing(self._relay.answer(request)) as events:
                async for event in events:
                    if isinstance(event, EpisodeUsed):
                        self._background.suspend()
                        self._background.set_active_episode(self._quiet_chores(event.episode_id), dreams=True)
                    yield event
        finally:
            self._completions -= 1

    async def report(self, call_id: str, result: ToolResult) -> None:
        self._turns.report(self._stores.of_call(call_id), call_id, result)

    async def recall_for_call(self, query: str, call_id: str) -> list[Excerpt]:
        return await self._tools.recall_for_call(query, call_id)

    async def remember_for_call(self, text: str, call_id: str) -> None:
        await self._tools.remember_for_call(text, call_id)

    async def discard_last(self, episode_id: str) -> None:
        store, question = (
            self._stores.of_episode(episode_id),
            await self.history.last_user_message(episode_id),
        )
        async with self._answering.setdefault(question.id, asyncio.Lock()):  # A stop may still be on its way.
            self._scheduler.preempt()  # A summary of it may be under way.
            store.discard(store.messages.between(episode_id, question.position))

    # Presence

    async def set_active_episode(self, episode_id: str, options: Options) -> None:
        private = self._stores.is_private(episode_id)
        self._mood_tracker.set_temperament(self.personas.for_episode(episode_id))
        if self._settings.memory.prune and not private:
            await self.memory.prune()
        if self._index:
            self._index.start()
        if self._bus.status.activity != "no model":
            chores = Compaction(self._conversation(episode_id, options), self._bus, self._clock)
            self._background.set_active_episode(
                chores, dreams=not private
            )  # A dream would record that the user was here.

    async def draft(self, episode_id: str, text: str, options: Options) -> None:
        if not self._settings.model.url and self._bus.status.context_size and text.strip():
            conversation, asked = self._conversation(episode_id, options), self._greeter.awaited(episode_id)
            self._background.think_ahead(
                partial(self._turns.think_ahead, conversation, well_formed(text), asked)
            )

    async def start_background(self) -> None:
        if self._index:
            self._index.start()
        if self._bus.status.activity != "no model":
            self._background.set_active_episode(None, dreams=True)

    async def leave(self, episode_ids: Collection[str]) -> None:
        """A client has gone from these episodes."""
        self._background.leave(episode_ids)
        for episode_id in filter(self._stores.is_private, episode_ids):
            await self.close_private(episode_id)

    async def user_active(self) -> None:
        self._background.user_active()

    async def pause_background(self) -> None:
        self._background.pause_background()

    def watch(self) -> AsyncGenerator[AmbientEvent]:
        return self._bus.watch()

    async def status(self) -> Status:
        return self._bus.status

    # Dreams

    async def dream(self) -> Dream | None:
        if not self._store.vectors.last_id():
            return None
        if self._settings.memory.prune:
            await self.memory.prune()
        steps = [partial(self._sleep.step, attended=None)]
        if episode_id := self._store.episodes.latest():
            steps.insert(0, partial(self._quiet_chores(episode_id).step))
        while steps:
            async with self._foreground():  # For one step, so that other clients get their turns between.
                if not await steps[0]():
                    del steps[0]
        async with self._foreground():
            return await self._dreamer.dream()

    async def dreams(self, count: int) -> list[Dream]:
        return self._store.dream_journal.latest(count)

    def _conversation(self, episode_id: str, options: Options) -> Conversation:
        store, limit = self._stores.of_episode(episode_id), self._settings.model.max_reply_tokens
        return Conversation(
            store, self._backend, episode_id, limit, options, self.personas.for_episode(episode_id)
        )

    def _quiet_chores(self, episode_id: str) -> Compaction:
        """For an episode whose next prompt is not known, so cannot be read ahead."""
        return Compaction(self._conversation(episode_id, Options()), self._bus, self._clock, warming=False)

    @asynccontextmanager
    async def _erasing(self) -> AsyncIterator[None]:
        async with self._foreground():
            await self._backend.close()  # Its caches may hold the text. It loads again when it is needed.
            self._drop_saved_prompt()
            self._resumable = None
            try:
                yield
            finally:
                self._bus.publish(Erased())

    @asynccontextmanager
    async def _foreground(self) -> AsyncIterator[None]:
        async with self._scheduler.foreground():
            try:
                yield
            finally:
                self.memory.refresh_index()
                if self._bus.status.context_size:
                    self._bus.set_activity("ready")
