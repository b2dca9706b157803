"""Looking after the home's files in pauses: the check for damage, checkpoints and automatic backups."""

import asyncio
import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from psyche import log, scratch
from psyche.config import BackupSettings
from psyche.event_bus import EventBus
from psyche.home import Home
from psyche.mnemosyne.backups import archive, cleaning, folders
from psyche.mnemosyne.database import faults, integrity
from psyche.mnemosyne.store.store import Store
from psyche.types.errors import PsycheError, StoreError
from psyche.types.events import Notice
from psyche.types.messages import Clock

_TICK_SECONDS = 2
_QUIET_TICKS_FOR_A_BACKUP = 10
_CHECK_WAITED_FOR_SECONDS = 0.1
_BETWEEN_BACKUPS = timedelta(hours=20)
"""Under a day, so that someone who comes at about the same hour gets one each time."""


class Safekeeper:
    """Its reading and copying run in threads, on connections of their own."""

    def __init__(
        self, home: Home, settings: BackupSettings, store: Store, bus: EventBus, clock: Clock
    ) -> None:
        self._home = home
        self._settings = settings
        self._store = store
        self._bus = bus
        self._clock = clock
        self._folders = folders.BackupFolders(home)
        self._task: asyncio.Task[None] | None = None
        self._changes_at_start = 0
        self._backups_failed = False
        self.lock = asyncio.Lock()
        """Held while the store is copied or checked, and during an erasure, so that no copy misses one."""

    async def start(self) -> None:
        """Raises if damage shows at once. The check of a large store goes on, and ends in a notice."""
        self._remove_abandoned_drafts()
        check = asyncio.create_task(self._check())
        await asyncio.wait([check], timeout=_CHECK_WAITED_FOR_SECONDS)
        if check.done():
            check.result()
        if self._settings.enabled and (
            reason := self._folders.why_out_of_reach(self._settings.chosen_folder)
        ):
            self._bus.publish(Notice(f"Psyche cannot back itself up. {reason}", "warning"))
        # Twice, so that the file differs from any copy that was taken of it before this start.
        for _ in range(2):
            self._store.database.checkpoint()
        self._changes_at_start = self._store.database.changes
        self._task = asyncio.create_task(self._run(check))

    async def close(self) -> None:
        """A user who only runs short commands never leaves a pause, so a backup that is due is made now."""
        if not self._task:
            return
        self._task.cancel()
        await asyncio.wait([self._task])
        if self._has_changed:
            await self.back_up_if_due()

    async def back_up_if_due(self) -> None:
        """A failure is reported once, and the next try is at the next start."""
        if self._backups_failed or not self._settings.enabled:
            return
        try:
            async with self.lock:
                if self._is_due():
                    await self._clean_backups()
                    await self._back_up()
        except (PsycheError, OSError) as error:
            self._backups_failed = True
            self._bus.publish(Notice(f"Today's backup was not made. {_reason(error)}", "warning"))

    async def finish_erasure(self) -> None:
        """Clears erased text from the store's copies. Hold the lock, and clear its own files first."""
        unfinished = self._store.unfinished_erasures
        had_backups = bool(self._folders.latest_first())
        try:
            if is_new := unfinished.in_home():
                self._remove_abandoned_drafts()
                self._folders.remove_damaged()
                unfinished.move_on_to(self._folders.all())
            await self._clean_backups()
            were_all_damaged = had_backups and not self._folders.latest_first()
            if were_all_damaged and self._settings.enabled and self._is_due():
                await self._back_up()
        except OSError as error:
            raise StoreError(_reason(error)) from error
        for folder in unfinished.in_folders():
            if is_new and folder.parent == self._settings.chosen_folder:
                later = "They will be cleaned when Psyche next finds them."
                self._bus.publish(Notice(f"The backups in {folder} are out of reach. {later}", "warning"))

    async def _check(self) -> None:
        async with self.lock:  # A cancellation gives it up at once, so that a short command can exit.
            symptom = await asyncio.to_thread(integrity.symptom, self._home.database)
        if symptom:
            self._backups_failed = True  # Or good backups would give way to bad ones.
            raise faults.damage(self._home.database, symptom)

    async def _run(self, check: asyncio.Task[None]) -> None:
        try:
            await check
        except PsycheError as error:
            self._bus.publish(Notice(log.explain(error), "error"))
            return
        database = self._store.database
        seen = saved = database.changes
        quiet_ticks = 0
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            is_quiet = database.changes == seen and self._bus.status.activity not in ("reading", "replying")
            seen, quiet_ticks = database.changes, quiet_ticks + 1 if is_quiet else 0
            with suppress(StoreError):  # The next write reports the same fault.
                if is_quiet and saved != seen and database.checkpoint():
                    saved = seen
            if quiet_ticks == _QUIET_TICKS_FOR_A_BACKUP and self._has_changed:
                await self.back_up_if_due()

    @property
    def _has_changed(self) -> bool:
        """A visit that stored nothing gets no backup, whose time would show that a private one took place."""
        return self._store.database.changes > self._changes_at_start

    def _is_due(self) -> bool:
        now, chosen = self._clock(), self._settings.chosen_folder
        return bool(self._store.database.value("SELECT 1 FROM forgettable LIMIT 1")) and not any(
            abs(now - backup.made_at) < _BETWEEN_BACKUPS and chosen in (None, backup.path.parent.parent)
            for backup in self._folders.latest_first()
        )

    async def _back_up(self) -> None:
        folder = self._folders.for_writing(self._settings.chosen_folder)
        target = folders.name_automatic(folder, self._clock())
        await _to_the_end(lambda: archive.write(archive.contents_of(self._home), target))
        for backup in folders.surplus(folders.automatic_in(folder)):
            backup.path.unlink()

    async def _clean_backups(self) -> None:
        unfinished = self._store.unfinished_erasures
        for folder, wipe in unfinished.in_folders().items():
            if folder.is_dir():
                await _to_the_end(
                    partial(cleaning.clean_folder, folder, None if wipe else self._home.database)
                )
            if folder.is_dir() or folder.name == self._home.backups.name:
                unfinished.finish(folder)

    def _remove_abandoned_drafts(self) -> None:
        scratch.remove_abandoned(self._home.data)
        for draft in self._home.data.glob("tmp????????/message.md"):  # Where homes of format 1 have them.
            shutil.rmtree(draft.parent, ignore_errors=True)


async def _to_the_end(work: Callable[[], None]) -> None:
    """Runs in a thread. That cannot be stopped, so a cancellation waits for it, with the lock held."""
    running = asyncio.create_task(asyncio.to_thread(work))
    try:
        await asyncio.shield(running)
    finally:
        await asyncio.wait([running])


def _reason(error: PsycheError | OSError) -> str:
    if isinstance(error, PsycheError):
        return log.explain(error)
    return f"{error.filename} cannot be written: {error.strerror}. Check its disk, and `backups.folder`."
