"""The places from which erased text has yet to be cleared."""

from collections.abc import Iterable
from pathlib import Path

from psyche.mnemosyne.database.connection import Database

_HOME = "home"


class UnfinishedErasures:
    """An erasure is finished first in the home's own files, and then in each folder of backups."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, *, wipe: bool = False) -> None:
        self.add(_HOME, wipe=wipe)

    def add(self, place: str, *, wipe: bool) -> None:
        self._database.run(
            """INSERT INTO unfinished_erasures (place, wipe) VALUES (?, ?)
               ON CONFLICT DO UPDATE SET wipe = wipe OR excluded.wipe""",
            place,
            wipe,
        )

    def all(self) -> dict[str, bool]:
        """Whether everything was erased, by place."""
        rows = self._database.run("SELECT place, wipe FROM unfinished_erasures")
        return {place: bool(wipe) for place, wipe in rows}

    def in_home(self) -> bool:
        return _HOME in self.all()

    def in_folders(self) -> dict[Path, bool]:
        return {Path(place): wipe for place, wipe in self.all().items() if place != _HOME}

    def move_on_to(self, folders: Iterable[Path]) -> None:
        """Says that the home's own files are clean."""
        with self._database.transaction():
            for wipe in self._database.column(
                "DELETE FROM unfinished_erasures WHERE place = ? RETURNING wipe", _HOME
            ):
                for folder in folders:
                    self.add(str(folder), wipe=wipe)

    def finish(self, folder: Path) -> None:
        self._database.run("DELETE FROM unfinished_erasures WHERE place = ?", str(folder))
