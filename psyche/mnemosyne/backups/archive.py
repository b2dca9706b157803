"""A backup's file: a zip of `psyche.db`, `config.toml` and `personas/*.toml`."""

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from psyche import scratch
from psyche.config import MAX_CONFIG_BYTES
from psyche.home import Home
from psyche.mnemosyne.backups import snapshot
from psyche.mnemosyne.database import files, integrity
from psyche.text import file_size
from psyche.types.errors import BadBackupError, DamageError, StoreError

_STORE = "psyche.db"
_SETTINGS_FILE = re.compile(r"config\.toml|personas/[^/\0]+\.toml")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, UnicodeDecodeError)


@dataclass(frozen=True)
class Contents:
    store: Path
    settings: Mapping[str, bytes]
    """The configuration and the personas, by their paths from the configuration's folder."""


def contents_of(home: Home) -> Contents:
    paths = (path for path in (home.config, *sorted(home.personas.glob("*.toml"))) if path.is_file())
    return Contents(
        home.database, {str(path.relative_to(home.config.parent)): path.read_bytes() for path in paths}
    )


def is_backup(path: Path) -> bool:
    with suppress(OSError, *_ZIP_FAULTS), zipfile.ZipFile(path) as archive:
        return _STORE in archive.namelist()
    return False


def write(contents: Contents, target: Path) -> None:
    """The file is private, and gets its name only once it is on the disk and has been read back."""
    try:
        scratch.remove_abandoned(target.parent)
        with scratch.folder_in(target.parent) as folder:
            store, draft = folder / _STORE, folder / "backup.zip"
            snapshot.copy(contents.store, store)
            if symptom := integrity.symptom(store):
                raise DamageError(f"No backup was made, since {symptom}. Run `psyche salvage` first.")
            draft.touch(0o600)
            with draft.open("r+b") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    archive.write(store, _STORE)
                    for name, text in contents.settings.items():
                        archive.writestr(name, text)
                file.flush()
                os.fsync(file)
            with zipfile.ZipFile(draft) as archive:
                if archive.testzip():
                    raise StoreError(f"{target} did not read back as it was written. Try another disk.")
            draft.replace(target)
    except OSError as error:
        raise StoreError(
            f"The backup {target} cannot be written: {error.strerror}. It needs a folder that exists, "
            "that you can write to, and that has space."
        ) from error


@contextmanager
def opened(backup: Path, workspace: Path) -> Iterator[Contents]:
    """Unpacks a backup, or copies a plain `psyche.db`, to a scratch folder in `workspace`, and checks it."""
    if not backup.is_file():
        raise BadBackupError(f"{backup} is not a file. Give a backup's zip, or the {_STORE} in an old home.")
    is_zip = backup.suffix.lower() == ".zip" or zipfile.is_zipfile(backup)
    try:
        with scratch.folder_in(workspace) as folder:
            store = folder / _STORE
            settings = _unpack(backup, store) if is_zip else _copy_plain(backup, store)
            if symptom := integrity.symptom(store, thorough=True):
                raise _bad(backup, symptom)
            yield Contents(store, settings)
    except OSError as error:
        raise StoreError(
            f"The backup {backup} cannot be opened: {error.strerror}. Check its owner, and that "
            f"{workspace} has space."
        ) from error


def _unpack(backup: Path, store: Path) -> dict[str, bytes]:
    """The files may be inside a folder, as they are once a backup has been unzipped and zipped again."""
    try:
        with zipfile.ZipFile(backup) as archive:
            stores = [name for name in archive.namelist() if PurePosixPath(name).name == _STORE]
            if len(stores) != 1:
                raise _bad(backup, f"it should hold one {_STORE}, and holds {len(stores)}")
            if (size := archive.getinfo(stores[0]).file_size) > shutil.disk_usage(store.parent).free:
                raise StoreError(f"Opening {backup} takes {file_size(size)}. Free that much disk space.")
            with archive.open(stores[0]) as packed, store.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            return {"config.toml": b""} | {
                name: archive.read(member)
                for member in archive.infolist()
                if _SETTINGS_FILE.fullmatch(
                    name := member.filename.removeprefix(stores[0].removesuffix(_STORE))
                )
                and member.file_size <= MAX_CONFIG_BYTES
            }
    except _ZIP_FAULTS as error:
        raise _bad(backup, str(error)) from error


def _copy_plain(backup: Path, store: Path) -> dict[str, bytes]:
    """A copy that was taken while Psyche ran, or after a kill, is whole only with its log."""
    shutil.copyfile(backup, store)
    if files.log_of(backup).exists():
        shutil.copyfile(files.log_of(backup), files.log_of(store))
        if files.has_stale_log(store):
            files.remove_log(store)
    return {}


def _bad(backup: Path, symptom: str) -> BadBackupError:
    return BadBackupError(
        f"{backup} is damaged, or is not a backup: {symptom}. Give a file that `psyche backup` wrote, or a "
        f"copy of {_STORE}. An export is read by `psyche import`."
    )
