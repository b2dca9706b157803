"""The loop that uses the model whenever the user does not."""

import asyncio
from collections.abc import Callable, Collection, Coroutine
from contextlib import suppress
from datetime import timedelta

import psutil

from psyche import log
from psyche.config import DreamSettings
from psyche.core.compaction import Compaction
from psyche.dreams import schedule
from psyche.dreams.dreamer import Dreamer
from psyche.dreams.sleep import SleepCycle
from psyche.elpis.scheduler import Scheduler
from psyche.event_bus import EventBus
from psyche.types.events import Notice

Work = Callable[[], Coroutine[None, None, None]]

_SHARE_FOR_WORK = 0.9


class BackgroundLoop:
    """Chores come at once after a turn, and go on while the user types. Sleep and dreams wait for quiet."""

    def __init__(
        self,
        settings: DreamSettings,
        scheduler: Scheduler,
        sleep: SleepCycle,
        dreamer: Dreamer,
        bus: EventBus,
        on_memories: Callable[[], None],
        *,
        may_generate: bool,
    ) -> None:
        """Without `may_generate` it writes neither summaries nor dreams."""
        self._may_generate = may_generate
        self._settings = settings
        self._scheduler = scheduler
        self._sleep = sleep
        self._dreamer = dreamer
        self._bus = bus
        self._on_memories = on_memories
        self._task: asyncio.Task[None] | None = None
        self._woken = asyncio.Event()
        self._attended: Compaction | None = None
        self._chores: Compaction | None = None
        self._ahead: Work | None = None
        self._may_dream = False
        self._resting = False
        self._suspended = False
        self._dreaming = False
        self._failed = False
        self._dreams = 0

    def set_active_episode(self, chores: Compaction | None, *, dreams: bool) -> None:
        """Starts the loop if need be, and gives it a conversation to look after, or none."""
        self._attended = self._chores = chores
        self._ahead = None
        self._suspended, self._may_dream = False, dreams
        if self._failed:
            self._failed, self._dreams = False, 0
        self._scheduler.preempt()
        self.user_active()
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    def suspend(self) -> None:
        """The user has spoken. Nothing runs until the next `attend`, however long tools take meanwhile."""
        self._suspended, self._dreams, self._ahead = True, 0, None
        self._scheduler.preempt()
        self._woken.set()

    def think_ahead(self, work: Work) -> None:
        """Done once the chores are. It takes the place of any that has not begun."""
        self._ahead = work
        self.user_active()

    def leave(self, episode_ids: Collection[str]) -> None:
        """Whoever was in these has gone, perhaps in the middle of a turn."""
        if self._attended and self._attended.conversation.episode_id in episode_ids:
            self._scheduler.preempt()
            self._attended, self._chores, self._ahead, self._may_dream = None, None, None, True
        self._suspended = False
        self._woken.set()

    def user_active(self) -> None:
        """The user is here."""
        self._resting = False
        if self._dreaming:
            self._scheduler.preempt()
        self._woken.set()

    def pause_background(self) -> None:
        """The user asked for a stop. Chores wait for the next keystroke, or for the next quiet spell."""
        self._resting = True
        self._scheduler.preempt()
        self._woken.set()

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        while True:
            await self._scheduler.until_free()
            self._woken.clear()
            if self._suspended:
                await self._woken.wait()
            elif self._chores and not self._resting:
                await self._attempt(self._do_chores)
            elif self._ahead and not self._resting:
                work, self._ahead = self._ahead, None
                await self._attempt(work)
            elif await self._stays_quiet():
                self._resting = False
                if not self._chores:
                    self._dreaming = True
                    await self._attempt(self._dream)
                    self._dreaming = False

    async def _stays_quiet(self) -> bool:
        dreams = self._settings.enabled and self._may_generate and self._may_dream
        pause = schedule.pause(self._settings, self._dreams) if dreams else None
        if self._bus.status.context_size:
            self._bus.set_activity("asleep" if dreams and pause is None else "ready")
        if self._chores:
            pause = self._settings.idle_seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await self._woken.wait()
        return not self._woken.is_set()

    async def _attempt(self, work: Work) -> None:
        """A failure is told once. Nothing is tried again until the user next does something."""
        try:
            await self._scheduler.background(work)
        except Exception as error:
            self._bus.publish(Notice(log.explain(error), "error"))
            self._chores = None
            if self._dreaming or not self._bus.status.context_size:
                self._failed, self._dreams = True, schedule.DREAMS_PER_ABSENCE

    async def _do_chores(self) -> None:
        assert self._chores is not None
        await self._chores.warm()
        while self._may_generate and await self._chores.step():
            self._on_memories()
        self._chores = None

    async def _dream(self) -> None:
        """Owed work comes first. It leaves some of the allowance, or a large import would stop dreams."""
        episode_id = self._attended.conversation.episode_id if self._attended else None
        while self._has_time(_SHARE_FOR_WORK) and await self._sleep.step(episode_id):
            self._on_memories()
            await asyncio.sleep(0)  # A step may not have needed the model, and a key has to get through.
        if self._attended:
            await self._attended.warm()  # An episode that has not begun opens with what was just learned.
        if self._has_time(1) and await self._dreamer.dream():
            self._dreams += 1
        else:
            self._dreams = schedule.DREAMS_PER_ABSENCE
        if self._dreams >= schedule.DREAMS_PER_ABSENCE:
            self._dreamer.feelings.feel("idle")

    def _has_time(self, share: float) -> bool:
        spent = self._dreamer.store.operation_log.seconds_asleep(self._dreamer.clock() - timedelta(days=1))
        return schedule.may_dream(self._settings, spent / share, on_battery=_on_battery())


def _on_battery() -> bool:
    battery = psutil.sensors_battery()
    return battery is not None and battery.power_plugged is False
