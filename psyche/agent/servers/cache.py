"""The tools that a server last listed, kept so that a launch need not start it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from psyche.agent.files import replace_text
from psyche.agent.servers.listing import ListedTool
from psyche.config import McpServerSettings

_FORMAT = 1
"""To be raised whenever `read_listing` would give something else for the same tools."""


@dataclass(frozen=True)
class CachedListing:
    fingerprint: str
    tools: tuple[ListedTool, ...] | None
    """None if the server has been waited for in vain."""


class ListingCache:
    """It holds only for the entry in config.toml as that was, of which it keeps nothing but a hash."""

    def __init__(self, folder: Path, name: str, settings: McpServerSettings) -> None:
        self._path = folder / f"{name}.json"
        entry = f"{_FORMAT} {name} {settings.model_dump_json()}"
        self._fingerprint = hashlib.sha256(entry.encode()).hexdigest()
        self._adapter = TypeAdapter(CachedListing)

    def read(self) -> CachedListing | None:
        try:
            cached = self._adapter.validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            return None
        return cached if cached.fingerprint == self._fingerprint else None

    def write(self, tools: tuple[ListedTool, ...] | None) -> None:
        with suppress(OSError):  # The next launch then asks the server again.
            replace_text(
                self._path, self._adapter.dump_json(CachedListing(self._fingerprint, tools)).decode()
            )
