"""Proof that the index folder is as a finished write left it.

A kill or a full disk in the middle of a write can leave Chroma unopenable, or silently wrong. So the
seal is broken before each write and made again after it, listing the folder's files and their sizes.
"""

import json
from dataclasses import astuple, dataclass
from pathlib import Path

from psyche.mnemosyne.search.index_worker.requests import Extent

_VERSION = 2
"""A folder with another version, or none, is made again. One with none may hold stray process memory."""


@dataclass(frozen=True)
class Seal:
    folder: Path
    embedder: str

    @property
    def _file(self) -> Path:
        return self.folder / "seal.json"

    def read(self) -> Extent | None:
        """Returns the extent that the seal records, or None if the folder does not match the seal."""
        try:
            seal = json.loads(self._file.read_bytes())
            return Extent(*seal["extent"]) if seal["contents"] == self._contents() else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, extent: Extent) -> None:
        self._file.write_text(json.dumps({"extent": astuple(extent), "contents": self._contents()}))

    def remove(self) -> None:
        self._file.unlink(missing_ok=True)

    def _contents(self) -> dict[str, object]:
        files = (file for file in self.folder.rglob("*") if file.is_file() and file != self._file)
        sizes = {str(file.relative_to(self.folder)): file.stat().st_size for file in files}
        return {"version": _VERSION, "embedder": self.embedder, "files": sizes}
