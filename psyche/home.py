"""The folders that hold one mind."""

import errno
import os
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from platformdirs import PlatformDirs

from psyche.types.errors import HomeError

_ROOM_TO_START = 128 * 1024
"""The bytes that SQLite needs for its log and shared memory before a message can be stored."""


@dataclass(frozen=True)
class Home:
    config: Path
    data: Path
    log: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(folder / "config.toml", folder, folder / "logs" / "psyche.log")

    @classmethod
    def locate(cls) -> Self:
        if folder := os.environ.get("PSYCHE_HOME"):
            return cls.at(Path(folder).expanduser().absolute())
        dirs = PlatformDirs("psyche")
        return cls(
            dirs.user_config_path / "config.toml", dirs.user_data_path, dirs.user_log_path / "psyche.log"
        )

    @property
    def database(self) -> Path:
        return self.data / "psyche.db"

    @property
    def index(self) -> Path:
        return self.data / "psyche.index"

    @property
    def backups(self) -> Path:
        return self.data / "backups"

    @property
    def steering(self) -> Path:
        return self.data / "steering"

    @property
    def saved_prompt(self) -> Path:
        return self.data / "prompt.cache"

    @property
    def tool_lists(self) -> Path:
        """The tools that each MCP server last listed."""
        return self.data / "mcp.cache"

    @property
    def personas(self) -> Path:
        return self.config.parent / "personas"

    @property
    def lock(self) -> Path:
        return self.data / "psyche.lock"

    @property
    def socket(self) -> Path:
        return self.data / "psyche.sock"

    @property
    def api_key(self) -> Path:
        return self.data / "api_key"

    @property
    def welcomed(self) -> Path:
        """A marker file, which exists once the first-launch notice has been shown."""
        return self.data / "welcomed"

    def why_unwritable(self) -> str | None:
        """Tells a full disk from a read-only home. None if it can be written, or has no store yet."""
        if not self.database.exists():
            return None
        try:
            with tempfile.TemporaryFile(dir=self.data) as probe:
                probe.write(bytes(_ROOM_TO_START))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                return f"The disk is full, so nothing can be saved in {self.data}. Free some space."
        else:
            if os.access(self.database, os.W_OK):
                return None
        return f"{self.data} is read-only, so nothing can be saved. Make it and its files writable."

    def create(self) -> None:
        """Makes the folders, and closes them to other users."""
        for folder in (self.data, self.config.parent, self.log.parent):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                # A sticky folder, such as /tmp, is shared, so its mode stays. Psyche's files are private.
                mode = folder.stat().st_mode
                if mode & 0o077 and not mode & stat.S_ISVTX:
                    folder.chmod(mode & 0o700)
            except OSError as error:
                raise HomeError(
                    f"Psyche cannot use the folder {folder}: {error.strerror}. "
                    "Set PSYCHE_HOME to a folder that you own."
                ) from error
