"""The models on this machine, and fetching those that are not."""

import asyncio
import hashlib
import os
import re
import shutil
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from psyche.elpis.models import split_files
from psyche.elpis.models.catalogue import CATALOGUE, CatalogueEntry, recommend
from psyche.elpis.models.found_files import chat_models, held_by_other_programs, label
from psyche.types.errors import DownloadError, ModelError
from psyche.types.events import DownloadProgress
from psyche.types.status import ModelChoice
from psyche.workers.process import Process
from psyche.workers.wire import Request

_PART = r"\w[\w.+-]*"
_HUB_NAME = re.compile(rf"hf:({_PART}/{_PART})/((?:{_PART}/)*{_PART}\.gguf)")


@dataclass(frozen=True)
class Fetch(Request[DownloadProgress]):
    """Asks the download worker to put a model at `folder / entry.file`, going on from what is there."""

    entry: CatalogueEntry
    folder: Path


class ModelStore:
    def __init__(
        self, downloads: Path, log: Path, usable_vram: Callable[[], Awaitable[int]] | None = None
    ) -> None:
        """Without `usable_vram`, the recommendation is for a CPU."""
        self._usable_vram = usable_vram
        self._downloads = downloads
        self._log = log
        checkout = Path(__file__).parents[3]
        self._folders = list(dict.fromkeys([Path.cwd() / "models", checkout / "models", downloads]))

    def find(self, name: str) -> Path | None:
        """Returns the named model's file if it is on this machine. Never uses the network."""
        if entry := _hub_entry(name):
            places = [self._download_path(entry)]
            if name in CATALOGUE:
                places += [folder / entry.file for folder in self._folders]
        else:
            places = [Path(os.path.expanduser(name)), *(folder / name for folder in self._folders)]  # noqa: PTH111
        whole = (parts[0] for parts in map(split_files.parts, places) if all(map(os.path.isfile, parts)))
        return next((path.absolute() for path in whole), None)

    def require(self, name: str) -> Path:
        if not name:
            raise ModelError("No model is chosen. Choose one in the chat with /model, or pass --model NAME.")
        if path := self.find(name):
            return path
        if _hub_entry(name):
            raise ModelError(f"The model {name} is not downloaded. Run `psyche models pull {name}`.")
        if os.path.isfile(path := Path(os.path.expanduser(name))):  # noqa: PTH111, PTH113
            missing = next(part for part in split_files.parts(path) if not part.is_file())
            raise ModelError(f"That model has several files, and {missing} is missing. Put it there.")
        raise ModelError(
            f"There is no model file at {name}. Give the path of a GGUF file, hf:owner/repo/file.gguf, "
            f"or one of {', '.join(CATALOGUE)}."
        )

    def downloadable(self, name: str) -> bool:
        return not self.find(name) and _hub_entry(name) is not None

    async def choices(self) -> list[ModelChoice]:
        vram = await self._usable_vram() if self._usable_vram else 0
        best = recommend(psutil.virtual_memory().total, vram)
        paths = {name: self.find(name) for name in CATALOGUE}
        choices = [
            ModelChoice(
                name,
                name,
                int(entry.size),
                entry.description,
                installed=paths[name] is not None,
                recommended=name == best,
            )
            for name, entry in CATALOGUE.items()
        ]
        return choices + [
            ModelChoice(
                str(path), label(str(path)), split_files.size(path), place, installed=True, recommended=False
            )
            for path, place in (await asyncio.to_thread(self._other_files)).items()
            if path not in paths.values()
        ]

    async def pull(self, name: str) -> AsyncGenerator[DownloadProgress]:
        """Downloads a missing model, which is then either whole or absent. A later try goes on from here."""
        entry = _hub_entry(name)
        if entry is None or self.find(name):
            self.require(name)
            return
        target = self._download_path(entry)
        partial = self._downloads / "partial"
        staging = partial / hashlib.sha256(bytes(target)).hexdigest()[:16]
        yield DownloadProgress("Connecting")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._downloads / "download.lock", blocking=False):
                for abandoned in set(partial.glob("*")) - {staging}:
                    shutil.rmtree(abandoned, ignore_errors=True)
                process = await Process.start("download", "psyche.elpis.download.worker", self._log)
                try:
                    async with aclosing(process.stream(Fetch(entry, staging))) as steps:
                        async for step in steps:
                            yield step
                finally:
                    await process.stop()
                for part in split_files.parts(staging / entry.file):
                    part.replace(target.with_name(part.name))
                shutil.rmtree(partial, ignore_errors=True)
        except Timeout:
            raise DownloadError("Another Psyche is downloading a model. Try again when it ends.") from None
        except OSError as error:
            raise DownloadError(
                f"Models cannot be saved in {self._downloads}: {error.strerror}. "
                "Set `model.folder` to a folder that you can write to."
            ) from error

    def _other_files(self) -> dict[Path, str]:
        """The models outside the catalogue, each with a note of where it is."""
        files = [path for folder in self._folders for path in chat_models(folder.glob("*.gguf"))]
        files += chat_models(self._downloads.glob("hub/**/*.gguf"))
        own = {path: f"in {path.parent.name}/" for path in files}
        return own | {path: f"a file from {holder}" for holder, path in held_by_other_programs()}

    def _download_path(self, entry: CatalogueEntry) -> Path:
        return self._downloads / "hub" / entry.repo / entry.file


def _hub_entry(name: str) -> CatalogueEntry | None:
    if match := _HUB_NAME.fullmatch(name):
        return CatalogueEntry(name, match[1], str(split_files.parts(Path(match[2]))[0]), 0, description="")
    return CATALOGUE.get(name)
