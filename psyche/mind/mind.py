"""One mind: the parts that all of its clients share. `MindClient` is what one client sees of it."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from psyche.config import Settings
from psyche.core.budget import Budget
from psyche.core.compaction import Compaction
from psyche.core.draft_note import DraftNote
from psyche.core.mood_tracker import MoodTracker
from psyche.core.turn import TurnEngine
from psyche.dreams import review
from psyche.dreams.background_loop import BackgroundLoop
from psyche.dreams.dreamer import Dreamer
from psyche.dreams.sleep import SleepCycle
from psyche.elpis.backend import Backend, ModelSource
from psyche.elpis.scheduler import Scheduler
from psyche.event_bus import EventBus
from psyche.learning.background_model import BackgroundModel
from psyche.learning.checker.checker import Checker
from psyche.learning.exam import Examiner
from psyche.mind.erasing import Change, Erasing
from psyche.mind.greeter import Greeter
from psyche.mind.model_access import ModelAccess
from psyche.mind.operations.agenda import AgendaOperations
from psyche.mind.operations.beliefs import BeliefOperations
from psyche.mind.operations.documents import DocumentOperations
from psyche.mind.operations.history import HistoryOperations
from psyche.mind.operations.memory import MemoryOperations
from psyche.mind.operations.models import ModelOperations
from psyche.mind.operations.mood import MoodOperations
from psyche.mind.operations.people import PeopleOperations
from psyche.mind.operations.tool_calls import ToolCallOperations
from psyche.mind.personas import PersonaResolver
from psyche.mind.replies import Replies
from psyche.mind.safekeeper import Safekeeper
from psyche.mind.stores import Stores
from psyche.mnemosyne.documents.follower import Follower
from psyche.mnemosyne.search.documents.search import DocumentSearch
from psyche.mnemosyne.search.documents.vectors import DocumentVectors
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.search.unasked.for_note import NoteRecall
from psyche.mnemosyne.search.unasked.statement_index import StatementIndex
from psyche.mnemosyne.store.store import Store
from psyche.personas import Persona, PersonaFiles
from psyche.types.calls import Options
from psyche.types.errors import InputError
from psyche.types.messages import Clock, Dream, Review

_EARLIEST_DAY = date(1900, 1, 1)


class Mind:
    def __init__(
        self,
        settings: Settings,
        *,
        store: Store,
        index: Index | None,
        statement_index: StatementIndex | None,
        safekeeper: Safekeeper | None,
        checker: Checker,
        backend: Backend,
        model_source: ModelSource,
        bus: EventBus,
        keep_model: Callable[[str], None],
        drop_saved_prompt: Callable[[], None],
        personas: PersonaFiles,
        log_file: Path,
        clock: Clock,
    ) -> None:
        self.settings = settings
        self.bus = bus
        self.clock = clock
        self.stores = Stores(store)
        self._backend = backend
        self._drop_saved_prompt = drop_saved_prompt

        scheduler = Scheduler()
        recall = Recall(store, index, clock, feelings=settings.mood.enabled)
        vectors = DocumentVectors(store.document_index, index, bus)
        document_search = DocumentSearch(store, index, vectors)
        note_recall = NoteRecall(store, recall, statement_index, document_search, clock)
        follower = Follower(store, bus, clock, log_file, self._documents_changed) if safekeeper else None
        self.documents = DocumentOperations(store, follower, vectors, clock, self._erase)
        self.mood_tracker = MoodTracker(settings, store, index, recall, bus, clock)
        self.personas = PersonaResolver(personas, self.stores, settings.chat.persona)
        self.history = HistoryOperations(self.stores)
        self.memory = MemoryOperations(
            store,
            index,
            statement_index,
            recall,
            document_search,
            self.documents,
            clock,
            self._erase,
            self._facts_changing,
        )
        self.model_access = ModelAccess(scheduler, bus, self.memory.refresh_index)
        self.erasing = Erasing(
            store, safekeeper, self.model_access, bus, (self._clear_model_caches, self.memory.reindex)
        )
        self.mood = MoodOperations(self.mood_tracker, self.stores, backend, self.model_access)
        self.models = ModelOperations(backend, model_source, keep_model, self.model_access)
        self.beliefs = BeliefOperations(store, clock, self._facts_changing, self.personas, self._budget)
        self.people = PeopleOperations(store)
        self.greeter = Greeter(store, self.beliefs, self.memory, clock, greetings=settings.chat.greetings)
        self.agenda = AgendaOperations(self.stores, self.personas, clock, enabled=settings.memory.enabled)
        background_model = BackgroundModel(backend)
        examiner = Examiner(background_model, store.exams, bus)
        self.tool_calls = ToolCallOperations(
            self.stores, note_recall, self.personas, self.mood_tracker, examiner, clock
        )
        engine = TurnEngine(self.mood_tracker, note_recall, DraftNote(store.memories), clock)
        self.replies = Replies(
            settings, self.stores, backend, self.personas, engine, self.model_access, self.agenda
        )

        self.sleep = SleepCycle(
            store, recall, background_model, examiner, checker, bus, clock, self._next_persona
        )
        self._dreamer = Dreamer(backend, store, self.mood_tracker, bus, clock)
        self.background = BackgroundLoop(
            settings.dreams,
            scheduler,
            self.sleep,
            self._dreamer,
            bus,
            self.memory.refresh_index,
            may_generate=settings.model.on_this_machine or settings.dreams.on_remote_server,
        )

    async def close(self) -> None:
        await self.background.close()
        await self.documents.close()
        await self.memory.close()
        await self.replies.save_prompt_cache()

    def compaction(self, episode_id: str, options: Options | None) -> Compaction:
        """Without `options` the episode's next prompt is not known, so it is not read ahead."""
        conversation = self.replies.conversation(episode_id, options or Options())
        return Compaction(conversation, self.bus, self.clock, warming=options is not None)

    async def dream(self) -> Dream | None:
        """Does all the work that is owed, then dreams once."""
        store = self.stores.lasting
        if not store.vectors.last_id():
            return None
        if self.settings.memory.prune:
            await self.memory.prune()
        steps = [partial(self.sleep.step, active=())]
        if episode_id := store.episodes.latest():
            steps.insert(0, partial(self.compaction(episode_id, None).step))
        try:
            while steps:
                # The model is held for one step, so that other clients get turns between.
                async with self.model_access.foreground():
                    if not await steps[0]():
                        del steps[0]
        finally:
            self.sleep.end()
            self.background.redo_chores()  # What was learned may have changed an open window's profile.
        async with self.model_access.foreground():
            return await self._dreamer.dream()

    async def review(self, since: date | None, before: date | None) -> Review:
        tomorrow = self.clock().astimezone().date() + timedelta(1)
        before = min(before or tomorrow, tomorrow)
        since = since or max(before, _EARLIEST_DAY) - timedelta(weeks=1)
        if not _EARLIEST_DAY <= since < before:
            raise InputError(
                "That period has no days to review. It must begin after 1900, by today and before its end."
            )
        return (await review.write(self.stores.lasting, since, before - timedelta(1), self.clock()))[0]

    def _next_persona(self) -> Persona:
        episode_id = self.stores.lasting.episodes.latest()
        return self.personas.for_episode(episode_id) if episode_id else self.personas.read(None)

    def _budget(self) -> Budget:
        """The loaded model's budget, or else that of the window in the settings."""
        model = self.settings.model
        window = self.bus.status.context_size or model.expected_window
        return Budget(window, model.max_reply_tokens, self.settings.memory)

    def _documents_changed(self) -> None:
        self.documents.vectors.refresh()
        self.memory.refresh_index()  # A diary's passages are messages too.

    def _facts_changing(self) -> None:
        self.model_access.scheduler.preempt()
        self.background.check_profiles()

    async def _erase(self, change: Change) -> None:
        try:
            await self.erasing.run(change)
        finally:
            self.background.redo_chores()

    async def _clear_model_caches(self) -> None:
        self._drop_saved_prompt()
        await self.replies.trim_prompt_cache()
