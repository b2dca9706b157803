"""The mind's operations on its mood. `psyche.clients.client.MoodClient` describes each."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from datetime import timedelta

from psyche.core.mood_tracker import MoodTracker
from psyche.elpis.backend import Backend
from psyche.mind.model_access import ModelAccess
from psyche.mind.reply_buffer import buffered
from psyche.mind.stores import Stores
from psyche.text import well_formed
from psyche.types.errors import ConfigError
from psyche.types.events import SteeringTrial
from psyche.types.feelings import Appraisal, MoodEvent, MoodPoint, MoodReport

_MAX_MOVES = 12
_COURSE_STEP = timedelta(minutes=3)
_COURSE_STEPS = 60
_WEEKS = 8


@dataclass(frozen=True)
class MoodOperations:
    mood_tracker: MoodTracker
    stores: Stores
    backend: Backend
    model_access: ModelAccess

    async def now(self, episode_id: str = "") -> MoodPoint:
        self._require_mood()
        return self.mood_tracker.point(self.stores.of_episode(episode_id))

    async def report(self, episode_id: str = "") -> MoodReport:
        now, store = await self.now(episode_id), self.stores.of_episode(episode_id)
        steps = reversed(range(_COURSE_STEPS))
        return MoodReport(
            now,
            moves=tuple(reversed(store.moods.latest(now.at, _MAX_MOVES))),
            course=tuple(self.mood_tracker.point(store, now.at - step * _COURSE_STEP) for step in steps),
            weeks=tuple(self.stores.lasting.appraisals.weeks(now.at - timedelta(weeks=_WEEKS))[-_WEEKS:]),
        )

    async def appraise(self, text: str) -> Appraisal:
        self._require_mood()
        return await self.mood_tracker.appraise(well_formed(text))

    async def feel(self, event: MoodEvent, intensity: float) -> MoodPoint:
        self._require_mood()
        self.mood_tracker.feel(event, intensity)
        return self.mood_tracker.point()

    def calibrate(self) -> AsyncGenerator[SteeringTrial]:
        return buffered(self._calibrate())

    async def _calibrate(self) -> AsyncGenerator[SteeringTrial]:
        async with self.model_access.foreground(), aclosing(self.backend.calibrate()) as trials:
            async for trial in trials:
                yield trial

    def _require_mood(self) -> None:
        if not self.mood_tracker.enabled:
            raise ConfigError("Moods are off. Set `mood.enabled` to true to have them.")
