"""The mind's operations on documents. `psyche.clients.client.DocumentClient` describes each."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from psyche.batches import let_others_run
from psyche.mind.erasing import Change
from psyche.mnemosyne.documents import writing
from psyche.mnemosyne.documents.follower import Follower
from psyche.mnemosyne.documents.listing import SUFFIXES, list_files
from psyche.mnemosyne.forgetting import eraser
from psyche.mnemosyne.search.documents.vectors import DocumentVectors
from psyche.mnemosyne.store.folders import Folder
from psyche.mnemosyne.store.store import Store
from psyche.text import well_formed
from psyche.types.documents import FollowedFolder
from psyche.types.errors import ConfigError, InputError
from psyche.types.events import DocumentProgress
from psyche.types.messages import Clock

_RECENT_SECONDS = 10
_QUICK_LISTING_SECONDS = 0.05
_TURN_WAITS_SECONDS = 1.5
_COMMAND_WAITS_SECONDS = 15
"""Enough for a day's edits. A folder that takes longer is searched as far as it has got."""
_EMBEDDED_A_SECOND = 15
"""Passages that could not all be embedded in the time are not waited for, and are found by their keywords."""
_PROGRESS_SECONDS = 0.25


@dataclass(frozen=True)
class DocumentOperations:
    store: Store
    follower: Follower | None
    """None if the store is not on a disk, as when memory is off."""
    vectors: DocumentVectors
    clock: Clock
    erase: Callable[[Change], Awaitable[None]]

    async def add(self, path: Path, *, diary: bool = False) -> None:
        if self.follower is None:
            raise ConfigError("Documents need memory, which is off. Set `memory.enabled` to true.")
        shown = well_formed(str(path))
        if shown != str(path):
            raise InputError(f"The name of {shown} is not UTF-8. Rename it.")
        if not path.exists():
            raise InputError(f"There is no file or folder {path}. Check its spelling.")
        if not (path.is_dir() or path.name.lower().endswith(SUFFIXES)):
            raise InputError(f"{path.name} is not Markdown, text or PDF. Save it as .md, .txt or .pdf.")
        for fault in (await asyncio.to_thread(list_files, path)).unreadable:
            if fault.path == str(path):
                raise InputError(f"{path} cannot be added. {fault.reason}")
        await self.follower.stop()
        self.store.folders.add(str(path), self.clock(), diary=diary)
        self.follower.look()

    async def remove(self, path: Path) -> None:
        folder = self.store.folders.at(well_formed(str(path)))
        if folder is None:
            outer = next((one for one in self.store.folders.all() if path.is_relative_to(one.path)), None)
            raise InputError(
                f"{path} is part of {outer.path}. Remove that, or name the part in a .gitignore there."
                if outer
                else f"{path} is not among your documents. `psyche documents list` shows them."
            )
        await self.erase(lambda: self._delete(folder))

    async def folders(self) -> list[FollowedFolder]:
        await self.read_changes()
        unlisted = self.follower.unreadable if self.follower else {}
        described = []
        for folder in self.store.folders.all():
            stored = self.store.folders.describe(folder)
            described.append(replace(stored, unreadable=(*unlisted.get(folder.id, ()), *stored.unreadable)))
        return described

    async def progress(self) -> AsyncGenerator[DocumentProgress]:
        if self.follower and (reading := self.follower.look()):
            while not (await asyncio.wait([reading], timeout=_PROGRESS_SECONDS))[0]:
                yield DocumentProgress("Reading", self.follower.files_left)
        embedding = self.vectors.refresh()
        while not (await asyncio.wait([embedding], timeout=_PROGRESS_SECONDS))[0]:
            yield DocumentProgress("Embedding", self.store.document_index.count_unembedded())

    def look_soon(self) -> None:
        """The user is here, so whatever has changed is taken in before they ask for it."""
        if self.follower:
            self.follower.look(unless_within=_RECENT_SECONDS)

    async def read_changes(self, seconds: float = _TURN_WAITS_SECONDS, unless_within: float = 0) -> None:
        """Waits for so long at most. The work goes on afterwards."""
        if self.follower and (reading := self.follower.look(unless_within)):
            await asyncio.wait([reading], timeout=seconds)

    async def before_turn(self) -> None:
        """Folders that are slow to list are not listed again if that was done recently."""
        is_slow = self.follower and self.follower.listing_seconds > _QUICK_LISTING_SECONDS
        await self._catch_up(_TURN_WAITS_SECONDS, unless_within=_RECENT_SECONDS if is_slow else 0)

    async def before_command(self) -> None:
        await self._catch_up(_COMMAND_WAITS_SECONDS, unless_within=0)

    async def close(self) -> None:
        if self.follower:
            await self.follower.stop()
        await self.vectors.discard()

    async def _catch_up(self, seconds: float, *, unless_within: float) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        await self.read_changes(seconds, unless_within)
        if self.store.documents.any_stored():
            embedding = self.vectors.refresh()
            if self.store.document_index.count_unembedded() <= seconds * _EMBEDDED_A_SECOND:
                await asyncio.wait([embedding], timeout=deadline - clock())

    async def _delete(self, folder: Folder) -> None:
        """One document at a time, for other clients' sake. The erasure is noted first, in case of a kill."""
        if self.follower:
            await self.follower.stop()
        self.store.unfinished_erasures.begin()
        for document_id in self.store.folders.document_ids(folder):
            await writing.remove(self.store, document_id)
            await let_others_run()
        eraser.forget(self.store, [folder.id])
