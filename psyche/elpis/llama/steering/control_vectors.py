"""A model's control vectors, which are added to its layers' outputs to make it more cheerful."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psyche.elpis.llama.cache import PromptCache
from psyche.elpis.llama.loading import weights_key

Vectors = NDArray[np.float32]


def file_for(model: Path, folder: Path) -> Path:
    return folder / f"{weights_key(model)}.npy"


def load(file: Path) -> Vectors | None:
    try:
        return np.asarray(np.load(file), np.float32)
    except (OSError, ValueError, EOFError):
        return None


def save(file: Path, vectors: Vectors) -> None:
    file.parent.mkdir(exist_ok=True)
    np.save(file, vectors)


@contextmanager
def steered(cache: PromptCache, vectors: Vectors | None, share: float) -> Iterator[None]:
    """Steers what is generated in this block, and only towards positive valence.

    Negative steering changes what is said, and can bring up harm unprompted. The steered tokens leave the
    cache afterwards, to be read again unsteered, so a prompt's cache always matches that of a fresh run.
    """
    if vectors is None or share <= 0:
        yield
        return
    prompt = list(cache.tokens)
    cache.context.steer(vectors * np.float32(min(share, 1)))
    try:
        yield
    finally:
        cache.context.steer(None)
        cache.trim_for(prompt)
