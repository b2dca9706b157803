"""A prompt's cache on disk, between runs."""

import ctypes
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from psyche.elpis.llama.cache import CacheSnapshot
from psyche.elpis.llama.native import State


def write(file: Path, snapshot: CacheSnapshot) -> bool:
    """Saves a snapshot as the only file in its folder, and returns whether that worked.

    A failure, such as a full disk, only means that the next run reads the prompt again.
    """
    arrays = {str(length): np.ctypeslib.as_array(state) for length, state in snapshot.checkpoints.items()}
    arrays |= {"tokens": np.array(snapshot.tokens), "state": np.ctypeslib.as_array(snapshot.state)}
    shutil.rmtree(file.parent, ignore_errors=True)
    with suppress(OSError):
        file.parent.mkdir()
        np.savez(file, allow_pickle=False, **arrays)
        return True
    shutil.rmtree(file.parent, ignore_errors=True)
    return False


def read(file: Path) -> CacheSnapshot | None:
    """Returns the saved snapshot, or None if the file is missing or fails the archive's checksums."""
    try:
        with np.load(file) as arrays:
            checkpoints = {int(name): _state(arrays[name]) for name in arrays if name.isdigit()}
            return CacheSnapshot(arrays["tokens"].tolist(), checkpoints, _state(arrays["state"]))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None


def _state(array: np.ndarray) -> State:
    return (ctypes.c_uint8 * len(array)).from_buffer(array.data)
