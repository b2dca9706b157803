"""The folder that the model may read without asking."""

import os
from pathlib import Path

from psyche.agent.approval import ApprovalRequest
from psyche.types.errors import ConfigError


class Workspace:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise ConfigError(f"--workspace: {root} is not a folder. Give one that exists.")

    def locate(self, path: str) -> Path:
        """Where a path really leads, with every link followed."""
        return Path(os.path.realpath(self.root / os.path.expanduser(path)))  # noqa: PTH111

    def contains(self, path: Path) -> bool:
        return path.is_relative_to(self.root)

    def display_name(self, path: Path) -> str:
        return str(path.relative_to(self.root) if self.contains(path) else path)

    def read_request(self, path: Path) -> ApprovalRequest | None:
        if self.contains(path):
            return None
        return ApprovalRequest("Read outside the workspace?", str(path), "text", f"reading {path}")

    def write_scope(self, path: Path) -> str:
        """What "always" would allow for a write to this path.

        Each hidden file has its own scope, because hooks and start-up files run as commands.
        """
        if self.contains(path) and not any(
            part.startswith(".") for part in path.relative_to(self.root).parts
        ):
            return "writing in the workspace"
        return f"writing {path}"
