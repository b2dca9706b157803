"""The download worker: fetches one model from Hugging Face."""

import errno
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import errors, get_session, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from psyche.elpis.download import convert
from psyche.elpis.llama.native import quantise
from psyche.elpis.models.model_store import Fetch
from psyche.types.errors import DownloadError
from psyche.types.events import DownloadProgress
from psyche.workers.job import Job

_CONNECT_SECONDS = 15
_LARGE_BYTES = 5 * 10**8


class Service:
    def handle(self, request: Fetch, job: Job) -> None:
        entry = request.entry
        try:
            if entry.quantise_to is None:
                _download(entry.repo, entry.file, job, request.folder)
                return
            # Large weights go with the staging folder. Small ones stay in Hugging Face's cache.
            folder = request.folder if entry.size > _LARGE_BYTES else None
            files = {
                name: _cached(entry.repo, name) or _download(entry.repo, name, job, folder)
                for name in convert.FILES
            }
            job.send(DownloadProgress("Converting"))
            request.folder.mkdir(parents=True, exist_ok=True)
            whole = request.folder / "unquantised.gguf"
            convert.to_gguf(files, entry.repo.partition("/")[2].replace("-", " "), whole)
            quantise(whole, request.folder / entry.file, entry.quantise_to)
        except (OSError, RuntimeError, httpx2.HTTPError, errors.XetDownloadError) as error:
            raise DownloadError(f"{entry.name} could not be downloaded: {_explain_failure(error)}") from error


def _cached(repo: str, name: str) -> Path | None:
    found = try_to_load_from_cache(repo, name)
    return Path(found) if isinstance(found, str) else None


def _download(repo: str, name: str, job: Job, folder: Path | None = None) -> Path:
    """Downloads one file into `folder`, or into Hugging Face's own cache if no folder is given."""
    # Offline, the download would retry for half a minute before failing. A HEAD request fails at once.
    get_session().head(hf_hub_url(repo, name), timeout=_CONNECT_SECONDS)
    return Path(hf_hub_download(repo, name, local_dir=folder, tqdm_class=_bar_reporting_to(job)))


def _bar_reporting_to(job: Job) -> type[tqdm]:
    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self._done = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self._done += n or 0
            # Progress for the small files beside the weights would only flicker.
            if self.total and self.total > 10**7:
                job.send(DownloadProgress("Downloading", int(self._done), int(self.total)))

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
            return f"Hugging Face could not be reached ({error}). Check your connection and try again."
        case OSError(errno=errno.ENOSPC):
            return "the disk is full. Free some space, or set `model.folder` to another disk."
        case _:
            return f"{error}. Try again, or choose another model."
