"""The sleep cycle: a queue of small steps, each worked out afresh from the store."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from psyche.dreams import reflection
from psyche.event_bus import EventBus
from psyche.learning.background_model import BackgroundModel
from psyche.learning.digest import DigestWriter
from psyche.learning.extract import FactExtractor
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.operation_log import BY_SLEEP
from psyche.mnemosyne.store.store import Store
from psyche.types.events import MemoryChanged
from psyche.types.knowledge import Action
from psyche.types.messages import Clock, Dream, MemoryFilter

FINISHED_AFTER = timedelta(hours=1)

_ATTEMPTS = 3
_WEEK = timedelta(weeks=1)
_SIMILAR_MEMORIES = 20


@dataclass(frozen=True)
class _Step:
    action: Action
    subject: str
    work: Callable[[], Awaitable[str | None]]
    """Does the step. Returns the id of any record that it made, which is logged in place of `subject`."""
    give_up: Callable[[], None]
    """Marks the step as done without doing it, after it has failed too often."""


class SleepCycle:
    def __init__(
        self, store: Store, recall: Recall, model: BackgroundModel, bus: EventBus, clock: Clock
    ) -> None:
        self._store = store
        self._recall = recall
        self._model = model
        self._bus = bus
        self._clock = clock
        self._extractor = FactExtractor(store, recall, model, clock)
        self._digest_writer = DigestWriter(store, recall.similarity, model)

    async def step(self, active: Collection[str]) -> bool:
        """Does the next pending step, or returns False if there is none.

        The `active` episodes are open in a client, so they are digested only after a long silence.
        """
        step = self._next(active)
        if step is None:
            return self._reflect()
        await self._model.backend.load()  # A model that will not load is no fault of this step's.
        self._bus.set_activity("thinking back")
        operation_log, mark = self._store.operation_log, self._store.operation_log.mark()
        self._model.take_cost()
        try:
            made_id = await step.work()
        except Exception:
            operation_log.record("fail", [step.subject], BY_SLEEP, self._clock(), self._model.take_cost())
            if operation_log.count("fail", [step.subject]) >= _ATTEMPTS:
                step.give_up()
            raise
        operation_log.record(
            step.action, [made_id or step.subject], BY_SLEEP, self._clock(), self._model.take_cost()
        )
        for operation in reversed(operation_log.latest(after=mark)):
            self._bus.publish(MemoryChanged(operation))
        return True

    def _next(self, active: Collection[str]) -> _Step | None:
        backlog, topics = self._store.backlog, self._store.topics
        episode_id, contexts = topics.unclustered()
        if episode_id:
            return _Step(
                "cluster",
                episode_id,
                partial(self._cluster, contexts),
                partial(self._skip_clustering, contexts),
            )
        episode_id = backlog.next_episode(active, self._clock() - FINISHED_AFTER)
        if episode_id is None:
            return None
        if message_id := backlog.next_unread(episode_id):
            return _Step(
                "read", message_id, partial(self._read, message_id), partial(backlog.mark_read, message_id)
            )
        _, stop = self._digest_writer.next_part(episode_id)
        return _Step(
            "digest",
            episode_id,
            partial(self._digest_writer.write, episode_id),
            partial(backlog.mark_digested, episode_id, stop),
        )

    async def _read(self, message_id: str) -> None:
        await self._extractor.read(message_id)
        self._store.backlog.mark_read(message_id)

    async def _cluster(self, contexts: Mapping[str, str]) -> None:
        for topic_id, context in contexts.items():
            self._store.topics.cluster(
                topic_id, await self._recall.similarity.similar_memories(context, _SIMILAR_MEMORIES)
            )

    def _skip_clustering(self, topic_ids: Iterable[str]) -> None:
        for topic_id in topic_ids:
            self._store.topics.cluster(topic_id, ())

    def _reflect(self) -> bool:
        store, now = self._store, self._clock()
        if now - (store.operation_log.last("reflect") or store.episodes.first_began() or now) < _WEEK:
            return False
        charged = self._charged_since(now - _WEEK)
        if len(charged) < reflection.LEAST_MESSAGES:
            return False
        episode_ids = {memory.episode_id or "" for memory, _ in charged}
        titles = {
            episode.id: episode.title for episode in store.episodes.listing("", len(episode_ids), episode_ids)
        }
        text, cited = reflection.describe(charged, titles)
        with store.transaction():
            store.dream_journal.add(
                dream := Dream(text, now, tuple(cited), interrupted=False, reflection=True)
            )
            # The reflection quotes episodes' titles, so it must be deleted when a title's source is.
            for memory in cited:
                store.records.link(dream.id, store.episodes.title_sources(memory.episode_id or ""))
            store.operation_log.record("reflect", [dream.id], BY_SLEEP, now)
        self._bus.publish(MemoryChanged(store.operation_log.latest(1)[0]))
        return True

    def _charged_since(self, since: datetime) -> list[reflection.AppraisedMessage]:
        week = reversed(self._store.memories.latest(MemoryFilter("message", since), None))
        return [
            (memory, memory.appraisal)
            for memory in week
            if memory.role == "user" and memory.appraisal and memory.appraisal.charged
        ]
