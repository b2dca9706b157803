"""The only package that touches llama.cpp. Its classes are thin wrappers that own the C objects."""

from psyche.elpis.llama.native.context import AbortFlag, LayerCapture, LlamaContext, State
from psyche.elpis.llama.native.hardware import describe_build, measure_footprints
from psyche.elpis.llama.native.model import Model, Vocabulary
from psyche.elpis.llama.native.quantising import quantise
from psyche.elpis.llama.native.sampler import Sampler

__all__ = [
    "AbortFlag",
    "LayerCapture",
    "LlamaContext",
    "Model",
    "Sampler",
    "State",
    "Vocabulary",
    "describe_build",
    "measure_footprints",
    "quantise",
]
