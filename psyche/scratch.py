"""Temporary folders for private text, which the next start removes if their process was killed."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".psyche-scratch-"


@contextmanager
def folder_in(parent: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as name, _locked(Path(name)):
        yield Path(name)


def remove_abandoned(parent: Path) -> None:
    """Leaves the folders that are in use, such as that of an editor which another window has open."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(folder):  # It is locked, gone already, or another user's.
            shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system releases the lock when its holder dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
