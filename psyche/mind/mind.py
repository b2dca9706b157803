"""One mind. `psyche.clients.client.Client` describes each operation."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from datetime import timedelta

from psyche.bulletin import Bulletin
from psyche.config import Settings
from psyche.core import turn
from psyche.core.conversation import Conversation
from psyche.dreams.compaction import Compaction
from psyche.dreams.dreamer import Dreamer
from psyche.dreams.idle import Idle
from psyche.elpis.backend import Backend, Sampling
from psyche.elpis.scheduler import Scheduler
from psyche.elpis.shelf import Shelf
from psyche.events import AmbientEvent, DownloadProgress, ReplyEvent
from psyche.messages import Clock, Dream, Hit, Transcript
from psyche.mind.meter import Meter
from psyche.mnemosyne.index import Index
from psyche.mnemosyne.recall import Recall
from psyche.mnemosyne.store import Store
from psyche.status import Holdings, ModelChoice, Status
from psyche.text import well_formed

RESUME_WITHIN = timedelta(hours=24)


class Mind:
    def __init__(
        self,
        settings: Settings,
        *,
        store: Store,
        index: Index | None,
        backend: Backend,
        shelf: Shelf,
        bulletin: Bulletin,
        keep_model: Callable[[str], None],
        clock: Clock,
    ) -> None:
        self._settings = settings
        self._store = store
        self._index = index
        self._backend = backend
        self._shelf = shelf
        self._bulletin = bulletin
        self._keep_model = keep_model
        self._clock = clock
        self._recall = Recall(store, index)
        self._scheduler = Scheduler()
        self._dreamer = Dreamer(backend, store.journal, bulletin, clock)
        self._idle = Idle(settings.dreams, self._scheduler, self._dreamer, bulletin, self._refresh_index)
        self._attended: Conversation | None = None

    async def close(self) -> None:
        await self._idle.close()

    # Conversation

    async def open_episode(self, *, new: bool = False) -> str:
        now = self._clock()
        recent = self._store.episodes.latest(since=now - RESUME_WITHIN)
        if recent and not (new and self._store.messages.end(recent)):
            return recent
        return self._store.episodes.start(now)

    async def transcript(self, episode_id: str, count: int) -> Transcript:
        episode = self._store.episodes.get(episode_id)
        start = max(0, self._store.messages.end(episode_id) - count)
        messages = self._store.messages.between(episode_id, start)
        return Transcript(episode_id, tuple(messages), start, episode.context_start)

    async def respond(
        self, episode_id: str, text: str, *, thinking: bool, origin: str
    ) -> AsyncGenerator[ReplyEvent]:
        model = self._settings.model
        conversation = self._conversation(episode_id, thinking)
        sampling = Sampling(
            model.max_reply_tokens, None if model.temperature == "auto" else model.temperature
        )
        exchange = turn.accept(conversation, text, origin, self._clock)
        self._idle.heard_something()
        async with self._foreground():
            meter = Meter(self._bulletin)
            answer = turn.answer(conversation, exchange, self._recall, sampling, self._clock)
            async with aclosing(answer) as events:
                async for event in events:
                    meter.observe(event)
                    yield event

    async def clear_context(self, episode_id: str) -> None:
        async with self._foreground():
            self._store.episodes.clear_context(episode_id, self._store.messages.end(episode_id))

    # Presence

    async def attend(self, episode_id: str, *, thinking: bool) -> None:
        self._attended = self._conversation(episode_id, thinking)
        if self._index:
            self._index.start()
        if self._bulletin.status.model:
            self._idle.attend(Compaction(self._attended, self._bulletin, self._clock))

    async def stir(self) -> None:
        self._idle.stir()

    async def rest(self) -> None:
        self._idle.rest()

    def watch(self) -> AsyncGenerator[AmbientEvent]:
        return self._bulletin.watch()

    async def status(self) -> Status:
        return self._bulletin.status

    # Memory

    async def wait_for_index(self) -> None:
        if self._index and self._store.passages.exist():
            await self._index.settle()

    async def search(self, query: str, count: int) -> list[Hit]:
        return await self._recall.search(well_formed(query), count) if query.strip() else []

    async def holdings(self) -> Holdings:
        return self._store.holdings()

    # Dreams

    async def dream(self) -> Dream | None:
        if not self._store.passages.exist():
            return None
        async with self._foreground():
            if episode_id := self._store.episodes.latest():
                conversation = self._conversation(episode_id, self._settings.model.thinking)
                compaction = Compaction(conversation, self._bulletin, self._clock, warming=False)
                while await compaction.step():
                    pass
            return await self._dreamer.dream()

    async def dreams(self, count: int) -> list[Dream]:
        return self._store.journal.latest(count)

    # Models

    async def models(self) -> list[ModelChoice]:
        return await self._shelf.choices()

    async def needs_download(self, name: str) -> bool:
        return self._shelf.downloadable(name)

    async def use_model(self, name: str, *, keep: bool) -> AsyncGenerator[DownloadProgress]:
        async with aclosing(self._shelf.pull(name)) as steps:
            async for step in steps:
                yield step
        yield DownloadProgress("Loading")
        async with self._foreground():
            await self._backend.select(name)
            await self._backend.load()
        if keep:
            self._keep_model(name)

    def _conversation(self, episode_id: str, thinking: bool) -> Conversation:
        return Conversation(
            self._store, self._backend, episode_id, self._settings.model.max_reply_tokens, thinking
        )

    def _refresh_index(self) -> None:
        if self._index:
            self._index.refresh()

    @asynccontextmanager
    async def _foreground(self) -> AsyncIterator[None]:
        """Whatever the user asked for may have left new memories, and a prompt to warm."""
        async with self._scheduler.foreground():
            stopped = False
            try:
                yield
            except (asyncio.CancelledError, GeneratorExit):
                stopped = True
                raise
            finally:
                self._refresh_index()
                loaded = bool(self._bulletin.status.context_size)
                if loaded:
                    self._bulletin.doing("ready")
                if self._attended and (loaded or stopped):
                    self._idle.attend(Compaction(self._attended, self._bulletin, self._clock))
                if stopped and loaded:
                    self._idle.rest()
