"""The download worker: fetches one model from Hugging Face."""

import errno
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.request import getproxies

import httpx2
from huggingface_hub import errors, get_session, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from psyche.elpis.download import convert
from psyche.elpis.download.hub_file import CONNECT_SECONDS, HubFile
from psyche.elpis.llama.native import quantise
from psyche.elpis.models import split_files
from psyche.elpis.models.catalogue import CatalogueEntry
from psyche.elpis.models.model_store import Fetch
from psyche.proxies import check_proxies
from psyche.text import file_size
from psyche.types.errors import DownloadError
from psyche.types.events import DownloadProgress
from psyche.workers.job import Job

_LARGE_BYTES = 5 * 10**8
_SPARE_BYTES = 10**8
"""Left free on the disk, so that a download never leaves the store unable to save."""


class Service:
    def handle(self, request: Fetch, job: Job) -> None:
        entry, folder = request.entry, request.folder
        check_proxies()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if entry.quantise_to is None:
                names = map(str, split_files.parts(Path(entry.file)))
                for name, path in _download(entry, names, folder, job).items():
                    path.replace(folder / name)
                return
            if entry.size > _LARGE_BYTES:
                files = _download(entry, convert.FILES, folder, job)
            else:
                files = {name: _through_cache(entry.repo, name, job) for name in convert.FILES}
            job.send(DownloadProgress("Converting"))
            whole = folder / "unquantised.gguf"
            try:
                convert.to_gguf(files, entry.repo.partition("/")[2].replace("-", " "), whole)
                quantise(whole, folder / entry.file, entry.quantise_to)
            finally:
                whole.unlink(missing_ok=True)
        except (OSError, RuntimeError, httpx2.HTTPError, errors.XetDownloadError) as error:
            raise DownloadError(f"{entry.name} could not be downloaded: {_explain_failure(error)}") from error


def _download(entry: CatalogueEntry, names: Iterable[str], folder: Path, job: Job) -> dict[str, Path]:
    files = {name: HubFile.look_up(entry.repo, name, folder) for name in names}
    total = sum(file.size for file in files.values())
    # Converting writes the weights once more as they are, and then quantised.
    converted = total + int(entry.size) if entry.quantise_to else 0
    needed = total - sum(file.received for file in files.values()) + converted + _SPARE_BYTES
    if needed > (free := shutil.disk_usage(folder).free):
        raise DownloadError(
            f"{entry.name} needs {file_size(needed)} of disk, and only {file_size(free)} is free. "
            "Free some space, or set `model.folder` to another disk."
        )
    before = 0
    for file in files.values():
        file.download(_bar_reporting_to(job, before, total))
        before += file.size
    job.send(DownloadProgress("Checking"))
    return {name: file.verified() for name, file in files.items()}


def _through_cache(repo: str, name: str, job: Job) -> Path:
    """Small weights stay in Hugging Face's own cache, so that converting them again needs no network."""
    if isinstance(found := try_to_load_from_cache(repo, name), str):
        return Path(found)
    # Offline, the download would retry for half a minute before failing. A HEAD request fails at once.
    get_session().head(hf_hub_url(repo, name), timeout=CONNECT_SECONDS)
    return Path(hf_hub_download(repo, name, tqdm_class=_bar_reporting_to(job)))


def _bar_reporting_to(job: Job, before: int = 0, total: int = 0) -> type[tqdm]:
    """For one of several files, `before` counts the bytes of the earlier ones, and `total` those of all."""

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self._done = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self._done += n or 0
            # Progress for the small files beside the weights would only flicker.
            if self.total and self.total > 10**7:
                job.send(DownloadProgress("Downloading", before + int(self._done), total or int(self.total)))

        # These two methods make a Xet transfer report to this bar instead of making a second one.
        def update_transfer(self, n: int) -> None: ...
        def set_transfer_postfix_str(self, text: str, refresh: bool = False) -> None: ...

    return Bar


def _explain_failure(error: BaseException) -> str:
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    match error:
        case errors.OfflineModeIsEnabled():
            return "HF_HUB_OFFLINE is set. Unset it and try again."
        case errors.GatedRepoError():
            return "its publisher asks you to accept a licence first. Do that, then set HF_TOKEN."
        case errors.RepositoryNotFoundError() | errors.RemoteEntryNotFoundError():
            return "Hugging Face has no such file. Check the name, or set HF_TOKEN if it is private."
        case errors.HfHubHTTPError(response=response):
            return (
                f"the server answered {response.status_code} {response.reason_phrase}. "
                "Try later, or choose another model."
            )
        case httpx2.TransportError():
            through = "your connection and your proxy" if getproxies().keys() - {"no"} else "your connection"
            return f"Hugging Face could not be reached ({error}). Check {through}, and try again to resume."
        case OSError(errno=errno.ENOSPC):
            return "the disk is full. Free some space, or set `model.folder` to another disk."
        case _:
            return f"{error}. Try again, or choose another model."
