"""One file on Hugging Face, downloaded so that it can be resumed, which the hub's own download cannot."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

CONNECT_SECONDS = 15
_SHA256 = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class HubFile:
    url: str
    target: Path
    size: int
    etag: str
    """Changes when the publisher replaces the file. For a large file it is the SHA-256."""

    @classmethod
    def look_up(cls, repo: str, name: str, folder: Path) -> Self:
        url = hf_hub_url(repo, name)
        found = get_hf_file_metadata(url, timeout=CONNECT_SECONDS)
        return cls(url, folder / name, found.size or 0, found.etag or "")

    @property
    def received(self) -> int:
        return self._partial.stat().st_size if self._partial.exists() else 0

    def download(self, bar: type[tqdm]) -> None:
        self.target.parent.mkdir(parents=True, exist_ok=True)
        if self.received < self.size or not self.size:
            with self._partial.open("ab" if self.size else "wb") as file:
                headers, size = build_hf_headers(), self.size or None
                http_get(
                    self.url,
                    file,
                    resume_size=file.tell(),
                    headers=headers,
                    expected_size=size,
                    tqdm_class=bar,
                )

    def verified(self) -> Path:
        """The downloaded file, which is beside `target` under the name of its version."""
        with self._partial.open("rb") as file:
            if _SHA256.fullmatch(self.etag) and hashlib.file_digest(file, "sha256").hexdigest() != self.etag:
                self._partial.unlink()
                raise OSError(f"{self.target.name} arrived damaged")
        return self._partial

    @property
    def _partial(self) -> Path:
        version = hashlib.sha256(self.etag.encode()).hexdigest()[:16]
        return self.target.with_name(f"{self.target.name}.{version}")
