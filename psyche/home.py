"""The folders that hold one mind."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from platformdirs import PlatformDirs

from psyche.types.errors import HomeError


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
    def steering(self) -> Path:
        return self.data / "steering"

    @property
    def saved_prompt(self) -> Path:
        return self.data / "prompt.cache"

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

    def create(self) -> None:
        """Makes the folders, and closes them to other users."""
        for folder in (self.data, self.config.parent, self.log.parent):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                # A sticky folder, such as /tmp, is shared, so its mode stays. Psyche's files are private.
                if not folder.stat().st_mode & stat.S_ISVTX:
                    folder.chmod(0o700)
            except OSError as error:
                raise HomeError(
                    f"Psyche cannot use the folder {folder}: {error.strerror}. "
                    "Set PSYCHE_HOME to a folder that you own."
                ) from error
