"""The sleep cycle: a queue of small steps, each worked out afresh from the store."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from psyche.dreams import review
from psyche.dreams.greeting_writer import GreetingWriter
from psyche.event_bus import EventBus
from psyche.learning.background_model import BackgroundModel
from psyche.learning.checker.checker import Checker
from psyche.learning.digest import DigestWriter
from psyche.learning.exam import Examiner
from psyche.learning.reader import BATCH_SIZES, FactReader
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.operation_log import BY_SLEEP
from psyche.mnemosyne.store.store import Store
from psyche.personas import Persona
from psyche.types.events import MemoryChanged
from psyche.types.knowledge import Action, Trust
from psyche.types.messages import Clock, Dream, MemoryFilter

FINISHED_AFTER = timedelta(hours=1)

_ATTEMPTS = 3
_WEEK = timedelta(weeks=1)
_LEAST_MESSAGES = 3
"""A week with fewer gets no reflection."""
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
        self,
        store: Store,
        recall: Recall,
        model: BackgroundModel,
        examiner: Examiner,
        checker: Checker,
        bus: EventBus,
        clock: Clock,
        persona: Callable[[], Persona],
    ) -> None:
        """`persona` gives the one that is likely to greet the user next."""
        self._persona = persona
        self._greeting_writer = GreetingWriter(store, model)
        self._store = store
        self._recall = recall
        self._model = model
        self._examiner = examiner
        self._checker = checker
        self._bus = bus
        self._clock = clock
        self._reader = FactReader(store, recall, model, checker, clock)
        self._digest_writer = DigestWriter(store, recall.similarity, model)

    async def step(self, active: Collection[str]) -> bool:
        """Does the next pending step, or returns False if there is none. Call `end` after the last.

        The `active` episodes are open in a client, so they are digested only after a long silence.
        """
        if self._next(active, self._examiner.known_trust() or Trust.CHECKED) is None:
            return await self._reflect()
        # A model that will not load is no fault of any one step's.
        await self._model.backend.load()
        self._bus.set_activity("thinking back")
        self._model.take_cost()
        trust = await self._examiner.trust()
        if (step := self._next(active, trust)) and step.action == "read":
            await self._checker.start()
            step = self._next(active, trust)
        if step is None:
            return await self._reflect()
        await self._take(step)
        return True

    def end(self) -> None:
        self._checker.release()

    async def _take(self, step: _Step) -> None:
        operation_log, mark = self._store.operation_log, self._store.operation_log.mark()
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

    def _next(self, active: Collection[str], trust: Trust) -> _Step | None:
        store, backlog, may_read = self._store, self._store.backlog, not self._checker.failed
        episode_id, contexts = store.topics.unclustered()
        if episode_id:
            return _Step(
                "cluster",
                episode_id,
                partial(self._cluster, contexts),
                partial(self._skip_clustering, contexts),
            )
        if may_read and (fact_id := store.facts.next_undescribed()):
            return _Step(
                "read",
                fact_id,
                partial(self._reader.describe, fact_id, trust),
                partial(store.facts.describe, fact_id, "fact", "other", trust),
            )
        if episode_id := backlog.next_episode(active, self._clock() - FINISHED_AFTER, reading=may_read):
            if may_read and (message_ids := backlog.unread(episode_id, BATCH_SIZES[trust])):
                return self._reading(message_ids, trust)
            _, stop = self._digest_writer.next_part(episode_id)
            return _Step(
                "digest",
                episode_id,
                partial(self._digest_writer.write, episode_id, trust),
                partial(backlog.mark_digested, episode_id, stop),
            )
        if trust > Trust.WEAK and (step := self._wording()):
            return step
        if (
            may_read
            and trust > Trust.WEAK
            and (message_ids := backlog.to_read_again(trust, BATCH_SIZES[trust]))
        ):
            return self._reading(message_ids, trust)
        return None

    def _wording(self) -> _Step | None:
        writer, persona, now = self._greeting_writer, self._persona(), self._clock()
        if opener := writer.next_unworded(persona, now):
            work, give_up = (
                partial(writer.write, opener, persona, now),
                partial(writer.save, opener, persona, ""),
            )
            return _Step("word", opener.source_ids[0], work, give_up)
        return None

    def _reading(self, message_ids: list[str], trust: Trust) -> _Step:
        return _Step(
            "read",
            message_ids[0],
            partial(self._reader.read, message_ids, trust),
            partial(self._store.backlog.mark_read, message_ids[:1], trust),
        )

    async def _cluster(self, contexts: Mapping[str, str]) -> None:
        for topic_id, context in contexts.items():
            self._store.topics.cluster(
                topic_id, await self._recall.similarity.similar_memories(context, _SIMILAR_MEMORIES)
            )

    def _skip_clustering(self, topic_ids: Iterable[str]) -> None:
        for topic_id in topic_ids:
            self._store.topics.cluster(topic_id, ())

    async def _reflect(self) -> bool:
        """Once a week, puts the review of the last seven whole days in the journal."""
        store, now = self._store, self._clock()
        if now - (store.operation_log.last("reflect") or store.episodes.first_began() or now) < _WEEK:
            return False
        this_week = MemoryFilter("message", since=now - _WEEK, role="user")
        if len(store.memories.passing(this_week, _LEAST_MESSAGES)) < _LEAST_MESSAGES:
            return False
        today = now.astimezone().date()
        written, source_ids = await review.write(store, today - _WEEK, today - timedelta(1), now)
        if not (written.sources and store.memories.all_exist(source.id for source in written.sources)):
            return False
        with store.transaction():
            dream = Dream(written.text, now, written.sources, interrupted=False, reflection=True)
            store.dream_journal.add(dream)
            store.records.link(dream.id, source_ids)
            store.operation_log.record("reflect", [dream.id], BY_SLEEP, now)
        self._bus.publish(MemoryChanged(store.operation_log.latest(1)[0]))
        return True
