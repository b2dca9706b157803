"""A sampler's settings, and the values that a model's publisher recommends for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from psyche.elpis.backend import SamplingBias


@dataclass(frozen=True)
class SamplerSettings:
    temperature: float = 0.7
    top_k: int = 40
    top_p: float = 0.95
    min_p: float = 0.0
    repeat_penalty: float = 1.0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    seed: int | None = None

    def for_copying(self) -> "SamplerSettings":
        """A penalty for repeating would change a path, a quote or JSON's own punctuation."""
        return replace(self, repeat_penalty=1.0, presence_penalty=0.0, frequency_penalty=0.0)

    def biased(self, bias: SamplingBias) -> "SamplerSettings":
        return replace(
            self,
            temperature=self.temperature * bias.temperature,
            top_k=self.top_k and max(1, round(self.top_k * bias.breadth)),
            top_p=max(0.0, 1 - (1 - self.top_p) / bias.breadth),
        )


_METADATA = {
    "temp": ("temperature", float),
    "top_k": ("top_k", int),
    "top_p": ("top_p", float),
    "min_p": ("min_p", float),
    "penalty_repeat": ("repeat_penalty", float),
}


def recommended(metadata: Callable[[str], str], *, thinking: bool) -> SamplerSettings:
    architecture = metadata("general.architecture")
    if architecture.startswith("qwen35"):
        settings = SamplerSettings(temperature=0.7, top_k=20, top_p=0.8, presence_penalty=1.5)
        return replace(settings, temperature=1.0, top_p=0.95) if thinking else settings
    if architecture.startswith("gemma"):
        return SamplerSettings(temperature=1.0, top_k=64, top_p=0.95)
    stated: dict[str, Any] = {
        field: kind(value)
        for key, (field, kind) in _METADATA.items()
        if (value := metadata(f"general.sampling.{key}"))
    }
    return SamplerSettings(**stated)
