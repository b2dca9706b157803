"""What the model worker can be asked."""

from dataclasses import dataclass
from pathlib import Path

from psyche.config import ModelSettings
from psyche.elpis.backend import ModelEvent, ModelInfo, Prompt, Sampling
from psyche.types.events import PromptProgress, SteeringTrial
from psyche.workers.wire import Request

MODULE = "psyche.elpis.llama.worker"


@dataclass(frozen=True)
class Card:
    name: str
    free: int
    total: int = 0
    integrated: bool = False


@dataclass(frozen=True)
class Build:
    version: str
    flags: str
    cards: tuple[Card, ...]


@dataclass(frozen=True)
class Describe(Request[Build]):
    """Asks for llama.cpp's version, build flags and graphics cards. No model has to be loaded."""


@dataclass(frozen=True)
class Steering:
    folder: Path
    """The folder that holds each model's calibration."""
    on: bool


@dataclass(frozen=True)
class Load(Request[ModelInfo]):
    path: Path
    settings: ModelSettings
    steering: Steering | None = None
    cache_folder: Path | None = None
    """The folder in which a prompt's cache is saved between runs."""


@dataclass(frozen=True)
class Calibrate(Request[SteeringTrial]):
    pass


@dataclass(frozen=True)
class Count(Request[list[int]]):
    texts: tuple[str, ...]


@dataclass(frozen=True)
class Measure(Request[int]):
    prompt: Prompt


@dataclass(frozen=True)
class Render(Request[str]):
    prompt: Prompt


@dataclass(frozen=True)
class Warm(Request[PromptProgress]):
    prompt: Prompt


@dataclass(frozen=True)
class Save(Request[bool]):
    prompt: Prompt


@dataclass(frozen=True)
class KeepOnly(Request[None]):
    prompt: Prompt | None


@dataclass(frozen=True)
class Generate(Request[ModelEvent]):
    prompt: Prompt
    sampling: Sampling


AnyRequest = Describe | Load | Calibrate | Count | Measure | Render | Warm | Save | KeepOnly | Generate
