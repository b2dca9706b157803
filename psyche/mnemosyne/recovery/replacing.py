"""Setting a home's store aside, and putting another in its place. The caller holds the home's lock."""

import os
import shutil
from datetime import datetime
from pathlib import Path

from psyche.home import Home
from psyche.mnemosyne.backups.folders import BackupFolders
from psyche.mnemosyne.database import files


def keep_damaged(home: Home, now: datetime) -> Path | None:
    """Copies the store's files, byte for byte, to a new folder. None if there is nothing to keep."""
    present = [path for path in (home.database, files.log_of(home.database)) if path.exists()]
    if not present:
        return None
    folder = BackupFolders(home).new_folder_for_damage(now)
    for path in present:
        _flush(Path(shutil.copy(path, folder)))
    return folder


def set_stale_log_aside(home: Home, now: datetime) -> Path | None:
    """If the store was replaced by hand, the old one's log may still be there. Returns where it now is."""
    if not files.has_stale_log(home.database):
        return None
    folder = BackupFolders(home).new_folder_for_damage(now)
    shutil.move(files.log_of(home.database), folder)
    files.remove_log(home.database)
    return folder


def install(store: Path, home: Home) -> None:
    """One rename makes the change. If a kill then leaves the old log, the next start finds it stale."""
    _flush(store)
    for derived in (home.index, home.saved_prompt):
        shutil.rmtree(derived, ignore_errors=True)
    store.replace(home.database)
    files.remove_log(home.database)


def _flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file)
