"""The download worker: fetches one model from Hugging Face."""

import errno
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import errors, hf_hub_download
from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from psyche.elpis import convert
from psyche.elpis.shelf import Fetch
from psyche.errors import DownloadError
from psyche.events import DownloadProgress
from psyche.workers.job import Job


class Service:
    def handle(self, request: Fetch, job: Job) -> None:
        entry, bar = request.entry, _bar_reporting_to(job)
        try:
            if not entry.converted:
                hf_hub_download(entry.repo, entry.file, local_dir=request.folder, tqdm_class=bar)
                return
            files = {name: Path(hf_hub_download(entry.repo, name, tqdm_class=bar)) for name in convert.FILES}
            job.answer(DownloadProgress("Converting"))
            request.folder.mkdir(parents=True, exist_ok=True)
            convert.to_gguf(files, request.folder / entry.file)
        except (OSError, RuntimeError, httpx2.HTTPError, errors.XetDownloadError) as error:
            raise DownloadError(f"{entry.name} could not be downloaded: {_cause(error)}") from error


def _bar_reporting_to(job: Job) -> type[tqdm]:
    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})
            self._done = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self._done += n or 0
            if self.total and self.total > 10**7:  # The small files beside the weights would only flicker.
                job.answer(DownloadProgress("Downloading", int(self._done), int(self.total)))

        # With these two, a Xet transfer reports to this one bar instead of making a second.
        def update_transfer(self, n: int) -> None: ...
        def set_transfer_postfix_str(self, text: str, refresh: bool = False) -> None: ...

    return Bar


def _cause(error: BaseException) -> str:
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
