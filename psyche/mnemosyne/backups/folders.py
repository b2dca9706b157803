"""Where a home's automatic backups are, and which of them are kept."""

import json
import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from psyche.home import Home
from psyche.types.errors import StoreError

DAYS_KEPT, WEEKS_KEPT = 3, 4
MAX_BYTES = 2 * 10**9

_TIME = "%Y-%m-%dT%H%M%SZ"
_AUTOMATIC, _BEFORE_RESTORE, _DAMAGED = "psyche-", "before-restore-", "damaged-"


@dataclass(frozen=True, order=True)
class Backup:
    made_at: datetime
    path: Path
    size: int


@dataclass(frozen=True)
class BackupFolders:
    """The home's own folder, and one inside each folder that `backups.folder` has ever named.

    Those get random names, so that two homes can share a disk. The home lists them in a file, so that
    forgetting reaches one after the setting has changed, and a salvage finds them without the store.
    """

    home: Home

    def all(self) -> list[Path]:
        listed = json.loads(self._list.read_bytes()) if self._list.exists() else []
        return [self.home.backups, *map(Path, listed)]

    def for_writing(self, chosen: Path | None) -> Path:
        """Makes the folder if need be."""
        self.home.backups.mkdir(0o700, exist_ok=True)
        if chosen is None:
            return self.home.backups
        known = self.all()[1:]
        for folder in known:
            if folder.parent == chosen and folder.is_dir():
                return folder
        if reason := self.why_out_of_reach(chosen):
            raise StoreError(reason)
        chosen.mkdir(0o700, exist_ok=True)
        folder = chosen / f"psyche-backups-{secrets.token_hex(4)}"
        folder.mkdir(0o700)
        draft = self._list.with_suffix(".new")
        draft.write_text(json.dumps([str(path) for path in (*known, folder)]))
        draft.replace(self._list)
        return folder

    def why_out_of_reach(self, chosen: Path | None) -> str | None:
        """A folder is made only once, since the place where an unplugged disk was may still be there."""
        was_used = any(folder.parent == chosen for folder in self.all()[1:])
        if chosen is None or chosen.is_dir() or (chosen.parent.is_dir() and not was_used):
            return None
        return f"{chosen} is out of reach. Connect its disk, make the folder, or change `backups.folder`."

    def latest_first(self) -> list[Backup]:
        return sorted((backup for folder in self.all() for backup in automatic_in(folder)), reverse=True)

    def name_before_restore(self, now: datetime) -> Path:
        return _unused(self.for_writing(None), _BEFORE_RESTORE, now, ".zip")

    def new_folder_for_damage(self, now: datetime) -> Path:
        folder = _unused(self.for_writing(None), _DAMAGED, now, "")
        folder.mkdir(0o700)
        return folder

    def remove_damaged(self) -> None:
        """Nothing can be erased from a damaged file, except by deleting it all."""
        for folder in self.home.backups.glob(f"{_DAMAGED}*"):
            shutil.rmtree(folder)

    @property
    def _list(self) -> Path:
        return self.home.backups / "other_folders.json"


def name_automatic(folder: Path, now: datetime) -> Path:
    return folder / f"{_AUTOMATIC}{now.astimezone(UTC):{_TIME}}.zip"


def automatic_in(folder: Path) -> list[Backup]:
    """A file that the user has renamed or put there is none of these, so it is never deleted."""
    backups = []
    for path in folder.glob(f"{_AUTOMATIC}*.zip"):
        with suppress(ValueError):
            made_at = datetime.strptime(path.stem.removeprefix(_AUTOMATIC), _TIME).replace(tzinfo=UTC)
            backups.append(Backup(made_at, path, path.stat().st_size))
    return backups


def made_by_psyche_in(folder: Path) -> list[Path]:
    return [*(backup.path for backup in automatic_in(folder)), *folder.glob(f"{_BEFORE_RESTORE}*.zip")]


def surplus(backups: Sequence[Backup]) -> list[Backup]:
    """Those to delete. The last always stays. So do a few more, and each recent week's first, if they fit."""
    latest_first = sorted(backups, reverse=True)
    first_of_week = {backup.made_at.isocalendar()[:2]: backup for backup in latest_first}
    wanted = {*latest_first[:DAYS_KEPT], *list(first_of_week.values())[:WEEKS_KEPT]}
    kept = latest_first[:1]
    for backup in latest_first[1:]:
        if backup in wanted and backup.size + sum(other.size for other in kept) <= MAX_BYTES:
            kept.append(backup)
    return [backup for backup in latest_first if backup not in kept]


def _unused(folder: Path, prefix: str, now: datetime, suffix: str) -> Path:
    stem = f"{prefix}{now.astimezone(UTC):{_TIME}}"
    taken = len(list(folder.glob(f"{stem}*")))
    return folder / f"{stem}{f'-{taken + 1}' if taken else ''}{suffix}"
