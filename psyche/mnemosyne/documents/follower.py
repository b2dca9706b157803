"""Keeping the store in step with the followed folders.

Nothing watches the disk, and no timer runs. The folders are listed when the user is about to need them, and
each file's size and times are compared with those that it had when it was last read.
"""

import asyncio
import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from datetime import time as time_of_day
from pathlib import Path

from psyche import log
from psyche.batches import let_others_run
from psyche.event_bus import EventBus
from psyche.mnemosyne.database.documents import Document, DocumentPassage
from psyche.mnemosyne.documents import writing
from psyche.mnemosyne.documents.cutting import Contents
from psyche.mnemosyne.documents.listing import Listing, list_files
from psyche.mnemosyne.documents.reader import Reader
from psyche.mnemosyne.store.folders import Folder, KnownFile
from psyche.mnemosyne.store.store import Store
from psyche.types.documents import Unreadable
from psyche.types.errors import UnreadableError
from psyche.types.events import Notice
from psyche.types.messages import Clock, new_id

_ROWS_AT_ONCE = 2000
_NOON = time_of_day(12)


@dataclass(frozen=True)
class _ChangedFile:
    path: Path
    folder: Folder
    listing: Listing


class Follower:
    def __init__(
        self, store: Store, bus: EventBus, clock: Clock, log_file: Path, on_change: Callable[[], None]
    ) -> None:
        self._store = store
        self._bus = bus
        self._clock = clock
        self._reader = Reader(log_file)
        self._on_change = on_change
        self._task: asyncio.Task[None] | None = None
        self._again = False
        self._listed_at = -math.inf
        self.listing_seconds = 0.0
        """How long the last listing took."""
        self.unreadable: dict[str, list[Unreadable]] = {}
        """What the last listing of each folder could not look into, by the folder's id."""
        self.files_left = 0

    def look(self, unless_within: float = 0) -> asyncio.Task[None] | None:
        """Starts to take in what has changed, unless the last listing was within so many seconds.

        Returns the work, if there is any.
        """
        if self._task and not self._task.done():
            self._again = self._again or not unless_within
        elif time.monotonic() - self._listed_at >= unless_within:
            self._task = asyncio.create_task(self._run()) if self._store.folders.all() else None
        return self._task

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._listed_at = -math.inf

    async def _run(self) -> None:
        try:
            self._again = True
            while self._again:
                self._again = False
                await self._follow()
        except Exception as error:
            self._bus.publish(Notice(f"Your documents could not be read. {log.explain(error)}", "warning"))
        finally:
            self.files_left = 0
            await self._reader.close()

    async def _follow(self) -> None:
        began, folders = time.monotonic(), self._store.folders.all()
        paths = {folder.path for folder in folders}
        listings = {
            folder: await asyncio.to_thread(list_files, Path(folder.path), paths) for folder in folders
        }
        known = await self._known_files()
        self._listed_at, self.listing_seconds = began, time.monotonic() - began
        self.unreadable = {folder.id: listing.unreadable for folder, listing in listings.items()}

        changed = [
            _ChangedFile(Path(path), folder, listing)
            for folder, listing in listings.items()
            for path, stamp in listing.stamps.items()
            if path not in known or (known[path].stamp, known[path].folder_id) != (stamp, folder.id)
        ]
        gone = {
            path: file
            for path, file in known.items()
            if not any(listing.may_still_have(path) for listing in listings.values())
        }
        self.files_left, unreadable = len(changed), []
        # A folder's first reading is reported by whatever asked for it.
        read_before = {file.folder_id for file in known.values() if file.stamp}
        for file in sorted(changed, key=lambda file: (file.path.suffix.lower() == ".pdf", file.path)):
            await self._bus.until_model_is_idle()
            problem = await self._read(file, known.get(str(file.path)), gone)
            if problem and file.folder.id in read_before:
                unreadable.append(f"{file.path.name} could not be read. {problem}")
            self.files_left -= 1
            self._on_change()
        for old in gone.values():
            await writing.remove(self._store, old.document_id)
            await let_others_run()
        self._on_change()
        if unreadable:
            others = f" Nor could {len(unreadable) - 1:,} more: see /documents." if unreadable[1:] else ""
            self._bus.publish(Notice(unreadable[0] + others))

    async def _known_files(self) -> dict[str, KnownFile]:
        known: dict[str, KnownFile] = {}
        some, after = self._store.folders.known_files(0, _ROWS_AT_ONCE)
        while some:
            known |= some
            await let_others_run()
            some, after = self._store.folders.known_files(after, _ROWS_AT_ONCE)
        return known

    async def _read(
        self, file: _ChangedFile, known: KnownFile | None, gone: dict[str, KnownFile]
    ) -> str | None:
        """Returns the reason if the file cannot be read. What was read from it before is then kept."""
        store, stamp = self._store, file.listing.stamps[str(file.path)]
        try:
            contents = await self._reader.read(file.path)
        except UnreadableError as error:
            document_id = known.document_id if known else new_id()
            if not known or known.folder_id != file.folder.id:
                store.documents.save(replace(self._described(file, Contents(())), id=document_id))
            store.folders.mark_read(document_id, stamp, str(error))
            return str(error)
        document = self._described(file, contents)
        if former := known or _take_former_self(document, gone):
            document = replace(document, id=former.document_id)
        is_diary = file.folder.diary and file.path.suffix.lower() != ".pdf"
        passages = contents.passages
        if not (passages or document.dated):  # A note may be no more than its name.
            passages = [DocumentPassage(heading="", line=1, page=None, text=document.title)]
        await writing.write(store, document, passages, diary=is_diary and bool(contents.passages))
        store.folders.mark_read(document.id, stamp)
        return None

    def _described(self, file: _ChangedFile, contents: Contents) -> Document:
        path, root = file.path, Path(file.folder.path)
        day = file.listing.vault.day_of(path) or contents.day
        text = "\n".join(passage.text for passage in contents.passages)
        return Document(
            path=str(path),
            name=path.name if path == root else str(path.relative_to(root)),
            title=contents.title or path.stem,
            labels=contents.labels,
            digest=hashlib.sha256(text.encode()).hexdigest(),
            created_at=self._time_of(file, day),
            dated=day is not None,
            folder_id=file.folder.id,
        )

    def _time_of(self, file: _ChangedFile, day: date | None) -> datetime:
        """A diary's entry is never later than now, or it would outrank all that is said until then."""
        if day is None:
            saved_at = int(file.listing.stamps[str(file.path)].split()[1]) / 1e9
            return datetime.fromtimestamp(min(max(saved_at, 0), self._clock().timestamp()), UTC)
        noon = datetime.combine(day, _NOON).astimezone()
        return min(noon, self._clock()) if file.folder.diary else noon


def _take_former_self(document: Document, gone: dict[str, KnownFile]) -> KnownFile | None:
    """The missing file that this new one was: one with the same text, or else with the same name."""
    name = f"/{Path(document.path).name}"
    former = next((path for path, file in gone.items() if file.digest == document.digest), None) or next(
        (path for path in gone if path.endswith(name)), None
    )
    return gone.pop(former) if former else None
