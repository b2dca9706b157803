"""What the checker's worker can be asked."""

from dataclasses import dataclass

from psyche.types.knowledge import Subject
from psyche.workers.wire import Request

MODULE = "psyche.learning.checker.worker"


@dataclass(frozen=True)
class Rating:
    """What the classifier made of a sentence."""

    lasting: float
    """The probability that it asserts something lasting about the user's life."""
    subject: Subject
    is_english: bool
    """If not, neither this rating nor an inference about the sentence means anything."""


@dataclass(frozen=True)
class Inference:
    """The probabilities that one text makes another true, and that it makes it false."""

    entails: float
    contradicts: float


@dataclass(frozen=True)
class Load(Request[None]):
    pass


@dataclass(frozen=True)
class Rate(Request[list[Rating]]):
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Infer(Request[Inference]):
    premise: str
    hypothesis: str


@dataclass(frozen=True)
class Nearness(Request[list[float]]):
    """Asks for the cosine between a text and each of some others."""

    text: str
    others: tuple[str, ...]


AnyRequest = Load | Rate | Infer | Nearness
