"""Bringing a store of any released format up to the present one."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from psyche.types.errors import StoreError


def read_migrations(folder: Path) -> tuple[str, ...]:
    """The numbered scripts in order. Other files, such as the .DS_Store that macOS leaves, are ignored."""
    return tuple(
        script.read_text(encoding="utf-8") for script in sorted(folder.glob("[0-9][0-9][0-9]_*.sql"))
    )


MIGRATIONS = read_migrations(Path(str(files("psyche.mnemosyne") / "migrations")))
"""A store's format is the number of these that have run on it."""


def checked_format(connection: sqlite3.Connection, path: Path | None, migrations: Sequence[str]) -> int:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(migrations):
        raise StoreError(
            f"{path} was written by a newer Psyche (format {version}, and this one reads up to "
            f"{len(migrations)}). It is untouched. Upgrade Psyche to open it."
        )
    return int(version)


def migrate(connection: sqlite3.Connection, path: Path | None, migrations: Sequence[str]) -> None:
    """Copies the file aside, then runs the scripts that it lacks.

    They are one transaction, so a kill leaves the store whole, in its old format or the present one. Foreign
    keys must be off, or dropping a table to rebuild it would delete the rows that refer to it.
    """
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version >= len(migrations):
        return
    if path and version:
        _back_up(connection, path.with_suffix(f".format{version}.bak"))
    scripts = "\n;".join(migrations[version:])
    connection.executescript(f"BEGIN; {scripts}\n; PRAGMA user_version = {len(migrations)}; COMMIT;")


def format_backups(path: Path) -> list[Path]:
    """The copies that migrations made of this store, and whatever a kill left of an unfinished one."""
    return list(path.parent.glob(f"{path.stem}.format*"))


def _back_up(connection: sqlite3.Connection, backup: Path) -> None:
    """The copy gets its name only once it is whole."""
    partial = backup.with_suffix(".partial")
    for leftover in backup.parent.glob(f"{partial.name}*"):
        leftover.unlink()
    partial.touch(0o600)
    with closing(sqlite3.connect(partial)) as copy:
        connection.backup(copy)
    partial.replace(backup)
