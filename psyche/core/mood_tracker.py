"""Appraising messages and events, moving Psyche's mood by them, and storing both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from psyche.batches import compute
from psyche.config import Settings
from psyche.elpis.backend import SamplingBias
from psyche.elpis.mood import rules as rules
from psyche.elpis.mood.appraiser import Appraiser, Vector
from psyche.elpis.mood.care import CareClassifier, is_crisis
from psyche.event_bus import EventBus
from psyche.mnemosyne.search.index import Index
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.store import Store
from psyche.personas import Persona
from psyche.types.events import MoodChanged
from psyche.types.feelings import Appraisal, Mood, MoodEvent, MoodPoint
from psyche.types.messages import Clock, Excerpt, Message

_UNKNOWN_NOVELTY = 0.5
_MOVING_MEMORIES = 3
_SETTLED_WITHIN = 0.05
_CARE_LASTS, _CARE_MESSAGES = timedelta(hours=1), 4


class MoodTracker:
    """A method that takes a store saves the mood there, so a private mood ends with its conversation."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        index: Index | None,
        recall: Recall,
        bus: EventBus,
        clock: Clock,
    ) -> None:
        self.enabled = settings.mood.enabled
        self._settings = settings
        self._lasting = store
        self._index = index
        self._recall = recall
        self._bus = bus
        self._clock = clock
        self._temperament = rules.temperament(settings.mood)
        self._appraiser = Appraiser(settings.memory.embedder)
        self._care = CareClassifier(settings.memory.embedder)
        if index and self.enabled:
            index.on_embedded = self._appraise_embedded

    def set_temperament(self, persona: Persona) -> None:
        """All personas share one mood, which drifts towards the temperament of whichever spoke last."""
        self._temperament = persona.temperament or rules.temperament(self._settings.mood)

    def point(self, store: Store | None = None, at: datetime | None = None) -> MoodPoint:
        """The mood at a time, worked out from its last move and how long it has had to fade."""
        at, resting = at or self._clock(), self._temperament
        for last in (store and store.moods.latest(at)) or self._lasting.moods.latest(at):
            mood = rules.decayed(last.mood, at - last.at, self._settings.mood, resting)
            away = Mood(mood.valence - resting.valence, mood.arousal - resting.arousal).strength
            if away >= _SETTLED_WITHIN or at - last.at < timedelta(minutes=1):
                return MoodPoint(mood, last.cause, at)
            resting = mood
        return MoodPoint(resting, "a quiet spell", at)

    def mood(self, store: Store | None = None) -> Mood | None:
        return self.point(store).mood if self.enabled else None

    def bias(self, store: Store | None = None) -> SamplingBias:
        mood = self.mood(store)
        return rules.bias(mood) if mood else SamplingBias()

    async def appraise(self, text: str) -> Appraisal:
        return await self._appraise(text, *await self._recall.similarity.embed_with_novelty(text))

    async def appraise_message(self, store: Store, message: Message, *, keep: bool) -> str:
        """Reads a message's emotion, and returns what its note is to say of the mood.

        With `keep`, the appraisal is stored and moves the mood. A message moves it once, however often it is
        answered.
        """
        if not self.enabled or store.moods.any_caused_by(message.id):
            return message.mood_line
        vector, novelty = await self._recall.similarity.embed_with_novelty(message.content, message.id)
        appraisal = await self._appraise(message.content, vector, novelty)
        distressed = await compute(
            partial(self._care.calls_for_care, message.content, vector), characters=len(message.content)
        )
        caring = distressed or (
            not rules.is_plainly_better(appraisal) and await self._care_continues(store, message)
        )
        shift = None
        if distressed:
            shift = rules.shift_for_distress(appraisal)
        elif not caring:
            shift = rules.shift_for_message(appraisal, guessed=not self._appraiser.can_use(vector))
        mood = self.point(store).mood
        mood_line = rules.mood_line(shift.applied(mood) if shift else mood, caring=caring)
        if keep:
            with store.transaction():
                self._move(store, shift, message.id)
                store.appraisals.set(
                    message.id, appraisal, self.point(store).mood, provisional=vector is None
                )
                store.messages.save_mood_line(message.id, mood_line)
        return mood_line

    def react_to_recall(self, store: Store, message_id: str, excerpts: Sequence[Excerpt]) -> None:
        """An emotional memory at the top of a note nudges the mood, unless the user is having a hard time."""
        charged = [
            e.memory.appraisal for e in excerpts[:_MOVING_MEMORIES] if e.user_emotion and e.memory.appraisal
        ]
        if charged and store.messages.get(message_id).mood_line != rules.CARE_LINE:
            self._move(store, rules.shift_for_memory(charged[0]), message_id)

    def feel(self, event: MoodEvent, intensity: float = 1.0, store: Store | None = None) -> None:
        self._move(store or self._lasting, rules.EVENTS[event].scaled(intensity), None)

    async def _care_continues(self, store: Store, message: Message) -> bool:
        """Whether a recent message called for care. Only a crisis counts if it was in another episode."""
        ids = store.appraisals.ids_before(message, _CARE_LASTS, _CARE_MESSAGES)
        for earlier in [store.messages.get(earlier_id) for earlier_id in ids]:
            # A message that only inherited the care line never moves the mood, so it cannot prolong the care.
            if earlier.mood_line != rules.CARE_LINE or not store.moods.any_caused_by(earlier.id):
                continue
            if earlier.episode_id == message.episode_id:
                return True
            if await compute(partial(is_crisis, earlier.content), characters=len(earlier.content)):
                return True
        return False

    async def _appraise(self, text: str, vector: Vector | None, novelty: float) -> Appraisal:
        return await compute(partial(self._appraiser.appraise, text, vector, novelty), characters=len(text))

    def _move(self, store: Store, shift: rules.MoodShift | None, source_id: str | None) -> None:
        if self.enabled and shift and shift.share > 0:
            before = self.point(store)
            point = MoodPoint(shift.applied(before.mood), shift.cause, before.at)
            store.moods.add(point, source_id)
            self._bus.publish(MoodChanged(self.point()))  # The lasting mood, never a private one.

    def _appraise_embedded(self, vectors: Mapping[int, bytes]) -> None:
        """Appraises newly embedded memories: replies, facts, imports, and messages that beat the index."""
        assert self._index is not None
        store, centred = self._lasting, dict(zip(vectors, self._index.centred(vectors.values()), strict=True))
        with store.transaction():
            for passage in store.passages.get(vectors):
                if store.appraisals.settled(passage.memory_id):
                    continue
                (memory,) = store.memories.get([passage.memory_id]).values()
                vector = centred[passage.id] if self._index.traits.can_read(passage.text) else None
                novelty = memory.appraisal.novelty if memory.appraisal else _UNKNOWN_NOVELTY
                mood = memory.mood or (
                    None if memory.origin == "import" else self.point(at=memory.created_at).mood
                )
                appraisal = self._appraiser.appraise(passage.text, vector, novelty)
                if memory.role == "assistant":  # The "I" in a reply is not the user.
                    appraisal = replace(appraisal, self_relevance=0.0)
                store.appraisals.set(memory.id, appraisal, mood, provisional=False)
                if memory.role == "user":
                    store.weigh(store.messages.get(memory.id), self._settings.memory.importance_threshold)
