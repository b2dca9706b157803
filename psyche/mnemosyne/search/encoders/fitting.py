"""Fitting things to an embedder from the examples that come with Psyche, once for each embedder.

The examples are model-written and model-labelled. Fitting at first use, and not in advance, is what lets any
sentence-transformers model be used.
"""

import hashlib
import logging
import os
import zipfile
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psyche.mnemosyne.search.encoders.loading import cache_folder

Arrays = Mapping[str, NDArray[Any]]

_EXAMPLES = files(__package__) / "examples"
_logger = logging.getLogger(__name__)


def examples(name: str) -> list[list[str]]:
    """The fields of each line in a file of examples."""
    return [line.split("\t") for line in (_EXAMPLES / name).read_text(encoding="utf-8").splitlines()]


def fingerprint(method: object) -> str:
    """Changes whenever the examples do, or the values that describe a method of fitting."""
    texts = [file.read_bytes() for file in sorted(_EXAMPLES.iterdir(), key=lambda file: file.name)]
    return hashlib.sha256(repr((method, texts)).encode()).hexdigest()[:12]


def fitted_once(embedder: str, name: str, fit: Callable[[], Arrays]) -> Arrays:
    """What `fit` returned when it first ran for this embedder and name."""
    file = cache_folder(embedder) / f"{name}.npz"
    try:
        with np.load(file) as saved:
            return dict(saved)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        arrays = fit()
    partial = file.with_name(f"{os.getpid()}.npz")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(partial, allow_pickle=False, **arrays)
        partial.replace(file)
    except OSError as error:
        _logger.warning("%s could not be saved, so it will be fitted again: %s", file, error)
    return arrays
