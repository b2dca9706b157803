"""Making a sound store out of a damaged one and the last backup. The caller holds the home's lock."""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from datetime import datetime
from io import BufferedIOBase, BytesIO
from pathlib import Path

from psyche import scratch
from psyche.home import Home
from psyche.mnemosyne.backups import archive
from psyche.mnemosyne.backups.folders import Backup, BackupFolders
from psyche.mnemosyne.database import files, integrity
from psyche.mnemosyne.forgetting import eraser
from psyche.mnemosyne.recovery import replacing
from psyche.mnemosyne.recovery.raw_pages import RawPages
from psyche.mnemosyne.recovery.readable_rows import ReadableRows, loose_messages, times_of_messages
from psyche.mnemosyne.store.store import Store
from psyche.mnemosyne.transfer.export_rows import TYPES, MessageRow, Row, TombstoneRow
from psyche.mnemosyne.transfer.importer import Importer
from psyche.types.errors import BadBackupError
from psyche.types.knowledge import Trust


@dataclass(frozen=True)
class Salvaged:
    kept_at: Path | None
    """The folder that has the damaged files."""
    backup: Backup | None
    messages_read: int
    messages_from_backup: int
    lost_times: tuple[datetime, ...] | None
    """When each message that was lost had been said, in order. None if even that cannot be read."""
    broken_tables: frozenset[str]


def is_missing(home: Home) -> bool:
    """Whether the home has had a store, and has none now. Its backups may be on a disk that is unplugged."""
    return not home.database.exists() and (files.log_of(home.database).exists() or home.backups.exists())


def is_needed(home: Home) -> bool:
    if not home.database.exists():
        return is_missing(home)
    return files.has_stale_log(home.database) or bool(integrity.symptom(home.database, thorough=True))


def salvage(home: Home, now: datetime) -> Salvaged:
    """Rows go through an import, which checks each one and makes again any episode that is missing."""
    kept_at, has_stale_log = replacing.keep_damaged(home, now), files.has_stale_log(home.database)
    with ExitStack() as stack:
        folder = stack.enter_context(scratch.folder_in(home.data))
        database, log = (_opened(path, stack) for path in (home.database, files.log_of(home.database)))
        with_log, without_log = RawPages(database, log), RawPages(database)
        damaged = ReadableRows(without_log if has_stale_log else with_log)
        backup, older = _last_good_backup(home, stack)
        with closing(Store(folder / "salvaged.db")) as store, store.transaction():
            importer, added = Importer(store, now), Counter[str]()
            for shape in TYPES.values():
                added[shape.table] += _add(importer, damaged.of(shape))
                # Even a stale log may have messages that are nowhere else, as may the pages that it hides.
                for pages in (with_log, without_log) if shape is MessageRow else ():
                    added[shape.table] += _add(importer, loose_messages(pages))
                # A table that is whole lacks only what was deleted from it on purpose.
                if older and (shape.table in damaged.broken_tables or shape in (MessageRow, TombstoneRow)):
                    added[f"older {shape.table}"] += _add(importer, older.of(shape))
            eraser.delete(store, importer.to_forget)
            for place, wipe in damaged.unfinished_erasures():
                store.unfinished_erasures.add(place, wipe=wipe)
            if damaged.broken_tables & {"facts", "evidence"}:  # Sleep then reads every message again.
                store.database.run("UPDATE messages SET trust = ?", Trust.UNREAD)
            lost_times = None if has_stale_log else _lost_times(damaged, home, store)
        replacing.install(folder / "salvaged.db", home)
    return Salvaged(
        kept_at=kept_at,
        backup=backup,
        messages_read=added["messages"],
        messages_from_backup=added["older messages"],
        lost_times=lost_times,
        broken_tables=frozenset(damaged.broken_tables),
    )


def _opened(path: Path, stack: ExitStack) -> BufferedIOBase:
    """A file that is missing reads as an empty one."""
    return stack.enter_context(path.open("rb")) if path.exists() else BytesIO()


def _last_good_backup(home: Home, stack: ExitStack) -> tuple[Backup | None, ReadableRows | None]:
    for backup in BackupFolders(home).latest_first():
        with suppress(BadBackupError):
            contents = stack.enter_context(archive.opened(backup.path, home.data))
            return backup, ReadableRows(RawPages(_opened(contents.store, stack)))
    return None, None


def _add(importer: Importer, rows: Iterable[Row]) -> int:
    return sum(importer.add(("", row)) is True for row in rows)


def _lost_times(damaged: ReadableRows, home: Home, store: Store) -> tuple[datetime, ...] | None:
    if "messages" not in damaged.broken_tables:
        return ()
    if (times := times_of_messages(home.database)) is None:
        return None
    lost = Counter(times) - Counter(store.database.column("SELECT created_at FROM messages"))
    return tuple(map(datetime.fromisoformat, sorted(lost.elements())))
