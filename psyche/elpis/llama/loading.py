"""Loads a model onto the available hardware."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from psyche.config import USUAL_WINDOW, ModelSettings
from psyche.elpis.backend import ModelInfo
from psyche.elpis.llama import gpu_fit, native
from psyche.elpis.llama.encoding.encoder import Encoder
from psyche.elpis.llama.encoding.template import CHATML
from psyche.elpis.llama.lanes import Lanes
from psyche.elpis.llama.requests import Card
from psyche.elpis.llama.threads import cores
from psyche.elpis.models import split_files
from psyche.elpis.models.gpu import find_gpu, unused_gpu_advice
from psyche.types.errors import ModelError

_SAMPLE_BYTES = 2**20


@dataclass(frozen=True)
class LoadedModel:
    model: native.Model
    encoder: Encoder
    lanes: Lanes
    info: ModelInfo
    threads: int


def weights_key(model: Path) -> str:
    """Returns a fingerprint of a model's weights, for naming saved caches and control vectors.

    A file that was made with other weights would load without an error, and spoil the replies.
    """
    model = split_files.parts(model)[-1]  # The first of several parts may hold no weights.
    size = model.stat().st_size
    with model.open("rb") as file:
        file.seek(max(0, size - _SAMPLE_BYTES))
        return hashlib.sha256(b"%d" % size + file.read()).hexdigest()[:16]


def load(path: Path, settings: ModelSettings) -> LoadedModel:
    cards = native.describe_build().cards
    warnings = []
    if not cards and settings.gpu_layers != 0 and (gpu := find_gpu()):
        warnings.append(unused_gpu_advice(gpu))
    window, layers = _fit(path, settings, cards)
    while layers and settings.gpu_layers == "auto":
        try:
            return _load(path, settings, window, layers, warnings)
        except ModelError:
            # The fit is an estimate, and another program can take memory meanwhile.
            layers = layers * 2 // 3
            window = min(window, USUAL_WINDOW) if settings.context_tokens == "auto" else window
    return _load(path, settings, window, layers, warnings)


def _fit(path: Path, settings: ModelSettings, cards: Sequence[Card]) -> tuple[int, int]:
    """The window and the number of layers to offload: each as it is set, or else as suits the machine."""
    fitted_cards = cards if settings.gpu_layers == "auto" else ()
    layers = 0 if settings.gpu_layers == "auto" else settings.gpu_layers
    if settings.context_tokens != "auto" and not fitted_cards:
        return settings.context_tokens, layers
    windows = gpu_fit.WINDOWS if settings.context_tokens == "auto" else [settings.context_tokens]
    footprints = native.measure_footprints(path, windows, on_gpu=bool(fitted_cards))
    window = gpu_fit.choose_window(footprints, fitted_cards, psutil.virtual_memory().total)
    return window, layers or gpu_fit.layers_that_fit(footprints[window], fitted_cards)


def _load(
    path: Path, settings: ModelSettings, window: int, gpu_layers: int, warnings: list[str]
) -> LoadedModel:
    # For a CPU, llama.cpp repacks the weights, and a mapped file would stay in memory beside that copy. Only
    # mapping can run a file that is larger than the free memory, though.
    too_large = split_files.size(path) > psutil.virtual_memory().available
    model = native.Model(path, gpu_layers, mapped=gpu_layers > 0 or too_large)
    window = min(window, model.trained_window)
    threads = cores() if settings.threads == "auto" else settings.threads
    try:
        encoder = Encoder(model.vocabulary, model.template or CHATML)
        lanes = Lanes(lambda size: native.LlamaContext(model, size, threads), window)
    except ModelError:
        model.close()
        raise
    if not model.template:
        warnings = [
            *warnings,
            f"{path.name} has no chat template, so ChatML is assumed. Replies may be poor.",
        ]
    return LoadedModel(model, encoder, lanes, ModelInfo(window, model.gpu_layers, tuple(warnings)), threads)
