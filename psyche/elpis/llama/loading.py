"""Loads a model onto the available hardware."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from psyche.config import ModelSettings
from psyche.elpis.backend import ModelInfo
from psyche.elpis.llama import native
from psyche.elpis.llama.encoding.encoder import Encoder
from psyche.elpis.llama.encoding.template import CHATML
from psyche.elpis.llama.gpu_fit import layers_that_fit
from psyche.elpis.llama.lanes import Lanes
from psyche.elpis.llama.threads import cores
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
    size = model.stat().st_size
    with model.open("rb") as file:
        file.seek(max(0, size - _SAMPLE_BYTES))
        return hashlib.sha256(b"%d" % size + file.read()).hexdigest()[:16]


def load(path: Path, settings: ModelSettings) -> LoadedModel:
    cards = native.describe_build().cards
    warnings = []
    if not cards and settings.gpu_layers != 0 and (gpu := find_gpu()):
        warnings.append(unused_gpu_advice(gpu))
    if settings.gpu_layers != "auto":
        return _load(path, settings, settings.gpu_layers, warnings)
    layers = layers_that_fit(native.measure_footprint(path, settings.context_tokens), cards) if cards else 0
    while layers:
        try:
            return _load(path, settings, layers, warnings)
        except ModelError:
            # The fit is an estimate, and another program can take memory meanwhile.
            layers = layers * 2 // 3
    return _load(path, settings, 0, warnings)


def _load(path: Path, settings: ModelSettings, gpu_layers: int, warnings: list[str]) -> LoadedModel:
    model = native.Model(path, gpu_layers)
    window = min(settings.context_tokens, model.trained_window)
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
