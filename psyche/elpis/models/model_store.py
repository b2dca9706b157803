"""The models on this machine, and fetching those that are not."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from psyche.elpis.models.catalogue import CATALOGUE, CatalogueEntry, recommend
from psyche.elpis.models.gpu import find_gpu
from psyche.types.errors import DownloadError, ModelError
from psyche.types.events import DownloadProgress
from psyche.types.status import ModelChoice
from psyche.workers.process import Process
from psyche.workers.wire import Request

_PART = r"\w[\w.+-]*"
_HUB_NAME = re.compile(rf"hf:({_PART}/{_PART})/((?:{_PART}/)*{_PART}\.gguf)")


@dataclass(frozen=True)
class Fetch(Request[DownloadProgress]):
    """Asks the download worker to put a model at `folder / entry.file`."""

    entry: CatalogueEntry
    folder: Path


def label(name: str) -> str:
    return Path(name).name.removesuffix(".gguf")


class ModelStore:
    def __init__(self, downloads: Path, log: Path) -> None:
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
        return next((place.absolute() for place in places if os.path.isfile(place)), None)  # noqa: PTH113

    def require(self, name: str) -> Path:
        if not name:
            raise ModelError("No model is chosen. Choose one in the chat with /model, or pass --model NAME.")
        if path := self.find(name):
            return path
        if _hub_entry(name):
            raise ModelError(f"The model {name} is not downloaded. Run `psyche models pull {name}`.")
        raise ModelError(
            f"There is no model file at {name}. Give the path of a GGUF file, hf:owner/repo/file.gguf, "
            f"or one of {', '.join(CATALOGUE)}."
        )

    def downloadable(self, name: str) -> bool:
        return not self.find(name) and _hub_entry(name) is not None

    async def choices(self) -> list[ModelChoice]:
        gpu = await asyncio.to_thread(find_gpu)
        best = recommend(psutil.virtual_memory().total, gpu.memory if gpu else 0)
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
        files = [path for folder in self._folders for path in sorted(folder.glob("*.gguf"))]
        files += sorted(self._downloads.glob("hub/**/*.gguf"))
        return choices + [
            ModelChoice(
                str(path),
                path.stem,
                path.stat().st_size,
                f"in {path.parent.name}/",
                installed=True,
                recommended=False,
            )
            for path in files
            if path.is_file() and path not in paths.values()
        ]

    async def pull(self, name: str) -> AsyncGenerator[DownloadProgress]:
        """Downloads a missing model. However that ends, the model's file is either whole or absent."""
        entry = _hub_entry(name)
        if entry is None or self.find(name):
            self.require(name)
            return
        target = self._download_path(entry)
        staging = self._downloads / "partial"
        yield DownloadProgress("Connecting")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._downloads / "download.lock", blocking=False):
                process = await Process.start("download", "psyche.elpis.download.worker", self._log)
                try:
                    async with aclosing(process.stream(Fetch(entry, staging))) as steps:
                        async for step in steps:
                            yield step
                    (staging / entry.file).replace(target)
                finally:
                    await process.stop()
                    shutil.rmtree(staging, ignore_errors=True)
        except Timeout:
            raise DownloadError("Another Psyche is downloading a model. Try again when it ends.") from None
        except OSError as error:
            raise DownloadError(
                f"Models cannot be saved in {self._downloads}: {error.strerror}. "
                "Set `model.folder` to a folder that you can write to."
            ) from error

    def _download_path(self, entry: CatalogueEntry) -> Path:
        return self._downloads / "hub" / entry.repo / entry.file


def _hub_entry(name: str) -> CatalogueEntry | None:
    if match := _HUB_NAME.fullmatch(name):
        return CatalogueEntry(name, match[1], match[2], size=0, description="")
    return CATALOGUE.get(name)
