"""The loop that uses the model whenever no request does."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

import psutil

from psyche import log
from psyche.batches import let_others_run
from psyche.config import DreamSettings
from psyche.core.compaction import Compaction
from psyche.dreams import schedule
from psyche.dreams.dreamer import Dreamer
from psyche.dreams.presence import Hold, Presence, Work
from psyche.dreams.sleep import SleepCycle
from psyche.elpis.scheduler import Scheduler
from psyche.event_bus import EventBus
from psyche.types.events import Notice

_SHARE_FOR_LEARNING = 0.9
"""Of the daily allowance. The rest is kept for dreams, which a large import would otherwise stop."""


class BackgroundLoop:
    """Chores come straight after a turn, and go on while the user types. Sleep and dreams wait for quiet."""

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
        """Without `may_generate` the loop only warms prompts, and writes neither summaries nor dreams."""
        self._may_generate = may_generate
        self._settings = settings
        self._scheduler = scheduler
        self._sleep = sleep
        self._dreamer = dreamer
        self._bus = bus
        self._on_memories = on_memories
        self._task: asyncio.Task[None] | None = None
        self._woken = asyncio.Event()
        self._presences: list[Presence] = []
        """The most recently active is last."""
        self._working_for: Presence | None = None
        self._dreaming = False
        self._refreshing = False
        self._failed = False
        self._dreams = 0
        """How many there have been since the user last said something."""

    def join(self) -> Presence:
        self._presences.insert(0, presence := Presence())
        return presence

    def leave(self, presence: Presence) -> None:
        self._presences.remove(presence)
        self._stop_work_for(presence)

    def open_episodes(self, besides: Presence | None = None) -> list[str]:
        return [presence.episode_id for presence in self._presences if presence is not besides]

    def show_episode(self, presence: Presence, upkeep: Compaction, *, allows_sleep: bool) -> None:
        """A user has this episode on screen, in place of any other."""
        self._stop_work_for(presence)
        presence.episode_id, presence.shown = upkeep.conversation.episode_id, upkeep
        presence.chores, presence.hold, presence.read_ahead = {}, None, None
        presence.allows_sleep = allows_sleep
        presence.renew_chores()
        if self._failed:
            self._failed, self._dreams = False, 0
        self.user_active(presence)

    def drop_episode(self, episode_id: str) -> None:
        """The episode is about to stop existing."""
        for presence in self._presences:
            # Not `presence.episode_id`, which moves on as soon as the connection opens its next episode.
            if presence.shown and presence.shown.conversation.episode_id == episode_id:
                self._stop_work_for(presence)
                presence.shown, presence.chores, presence.read_ahead = None, {}, None

    def allow_sleep(self, presence: Presence) -> None:
        presence.allows_sleep = True
        self._wake()

    def add_chores(self, presence: Presence, upkeep: Compaction) -> None:
        presence.chores[upkeep.conversation.episode_id] = upkeep
        self._wake()

    def redo_chores(self, presence: Presence | None = None) -> None:
        """The prompt of this connection's episode, or of every connection's, has changed outside a turn."""
        for changed in [presence] if presence else self._presences:
            self._stop_work_for(changed)
            changed.renew_chores()
        self._wake()

    def check_profiles(self) -> None:
        """The user has changed a fact, so any window's profile may be due for a refresh."""
        for presence in self._presences:
            if presence.shown:
                presence.renew_chores()
                self._wake()

    def turn_ended(self, presence: Presence, hold: Hold | None, *, private: bool) -> None:
        presence.hold, presence.read_ahead = hold, None
        presence.renew_chores()
        if not private:
            self._dreams = 0
        self._wake()

    def read_ahead(self, presence: Presence, work: Work) -> None:
        """The work is done after the connection's chores, and replaces any of its kind that has not begun."""
        presence.read_ahead = work
        if self._refreshing:  # A refresh can take minutes, and resumes where it stopped.
            self._scheduler.preempt()
        self.user_active(presence)

    def user_active(self, presence: Presence) -> None:
        """Ends a dream, and puts off the next."""
        if presence.hold == "until a key":
            presence.hold = None
        self._presences.sort(key=lambda other: other is presence)
        self._stop_dreaming()

    def pause(self, presence: Presence) -> None:
        """Stops a dream, and this connection's own work. Other connections' work goes on."""
        presence.hold = "until a key"
        self._stop_work_for(presence)
        self._stop_dreaming()

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _stop_work_for(self, presence: Presence) -> None:
        if self._working_for is presence:
            self._scheduler.preempt()

    def _stop_dreaming(self) -> None:
        if self._dreaming:
            self._scheduler.preempt()
        self._wake()

    def _wake(self) -> None:
        self._woken.set()
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while True:
            await self._scheduler.until_free()
            self._woken.clear()
            if presence := self._next_with_work():
                self._working_for = presence
                await self._attempt(partial(self._work_for, presence))
                self._working_for = None
            elif await self._stays_quiet():
                held = self._has_held_chores()
                for presence in self._presences:
                    presence.hold = None
                if not held and self._may_sleep():
                    self._dreaming = True
                    await self._attempt(self._sleep_and_dream)
                    self._dreaming = False

    def _next_with_work(self) -> Presence | None:
        if self._bus.status.activity == "no model":
            return None
        return next((presence for presence in reversed(self._presences) if presence.has_work), None)

    def _has_held_chores(self) -> bool:
        return any(presence.chores and presence.hold for presence in self._presences)

    def _may_sleep(self) -> bool:
        wanted = any(presence.allows_sleep for presence in self._presences)
        possible = self._may_generate and self._bus.status.activity != "no model"
        return self._settings.enabled and wanted and possible

    async def _stays_quiet(self) -> bool:
        """Waits for the next thing that quiet would bring. False if anything happens first."""
        may_sleep = self._may_sleep()
        pause = schedule.pause(self._settings, self._dreams) if may_sleep else None
        if self._bus.status.context_size:
            self._bus.set_activity("asleep" if may_sleep and pause is None else "ready")
        if self._has_held_chores():
            pause = self._settings.idle_seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await self._woken.wait()
        return not self._woken.is_set()

    async def _attempt(self, work: Work) -> None:
        """A failure is reported once, and that work is not tried again until the user next does something."""
        try:
            await self._scheduler.background(work)
        except Exception as error:
            self._bus.publish(Notice(log.explain(error), "error"))
            if self._working_for:
                self._working_for.chores.clear()
                self._working_for.profile_to_check = False
            if self._dreaming or not self._bus.status.context_size:
                self._failed, self._dreams = True, schedule.DREAMS_PER_ABSENCE

    async def _work_for(self, presence: Presence) -> None:
        """Chores stay due until they are finished, so a request that pre-empts them only puts them off."""
        if presence.chores:
            episode_id, upkeep = next(iter(presence.chores.items()))
            await upkeep.warm()
            while self._may_generate and await upkeep.step():
                self._on_memories()
            presence.chores.pop(episode_id, None)
        elif work := presence.read_ahead:
            presence.read_ahead = None
            await work()
        else:
            self._refreshing = True
            try:
                if presence.shown:
                    await presence.shown.refresh_profile()
            finally:
                self._refreshing = False
            presence.profile_to_check = False

    async def _sleep_and_dream(self) -> None:
        try:
            while self._has_time(_SHARE_FOR_LEARNING) and await self._sleep.step(self.open_episodes()):
                self._on_memories()
                await let_others_run()  # A step may not have needed the model, and a key has to get through.
        finally:
            self._sleep.end()
        # What was just learned may belong in the profile of the episode on screen.
        if shown := next((presence.shown for presence in reversed(self._presences) if presence.shown), None):
            await shown.warm()
            await shown.refresh_profile()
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
