"""Bringing a mind back from a backup. The caller holds the home's lock."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from psyche.home import Home
from psyche.mnemosyne.backups import archive, cleaning, snapshot
from psyche.mnemosyne.backups.folders import BackupFolders
from psyche.mnemosyne.recovery import replacing, salvage
from psyche.mnemosyne.store.store import Store


@dataclass(frozen=True)
class Restored:
    messages: int
    set_aside: Path | None
    """A backup of what the home held before, if it held anything."""


def restore(backup: archive.Contents, home: Home, now: datetime) -> Restored:
    """A damaged store is salvaged first, both to set it aside and to learn what it had forgotten."""
    if salvage.is_needed(home):
        salvage.salvage(home, now)
    with closing(Store(home.database)) as present:
        unfinished = present.unfinished_erasures.all()
        is_used = bool(present.database.value("SELECT 1 FROM records LIMIT 1"))
    before, set_aside = archive.contents_of(home), None
    if is_used or before.settings:
        archive.write(before, set_aside := BackupFolders(home).name_before_restore(now))

    cleaning.clean_copy(backup.store, cleaning.Erasures.read(home.database))
    snapshot.copy(backup.store, path := backup.store.with_name("restored.db"))
    with closing(Store(path)) as store, store.transaction():
        store.database.start_new_generations()
        for place, wipe in unfinished.items():
            store.unfinished_erasures.add(place, wipe=wipe)
        _index_by_keyword(store)
        messages = store.counts().messages
    _write_settings(backup.settings, home)
    replacing.install(path, home)
    return Restored(messages, set_aside)


def _index_by_keyword(store: Store) -> None:
    """Oldest first, since the indexes by meaning follow this one in order."""
    for memory_id in store.database.column("SELECT id FROM memories ORDER BY created_at"):
        store.passages.set(
            memory_id, store.database.value("SELECT text FROM memories WHERE id = ?", memory_id)
        )


def _write_settings(settings: Mapping[str, bytes], home: Home) -> None:
    for name, text in settings.items():
        path = (home.config.parent / name).resolve()
        if not (text or path.exists()):
            continue
        path.parent.mkdir(0o700, exist_ok=True)
        draft = path.with_name(f"{path.name}.new")
        draft.touch(0o600)
        draft.write_bytes(text)
        draft.replace(path)
