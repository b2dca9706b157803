"""What the statement worker can be asked. Vectors are little-endian float16, centred and of unit length."""

from dataclasses import dataclass

from psyche.workers.wire import Request

MODULE = "psyche.mnemosyne.search.unasked.statement_worker.worker"


@dataclass(frozen=True)
class Reading:
    """What the embedder made of one sentence."""

    vector: bytes
    weight: float
    """The probability that it tells something of the user that is worth bearing in mind."""
    unreadable: float
    """The probability that it is in a language which the embedder does not know."""


@dataclass(frozen=True)
class LoadEmbedder(Request[str]):
    """The answer identifies the embedder together with what was fitted to it."""

    name: str


@dataclass(frozen=True)
class Read(Request[list[Reading]]):
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Add(Request[None]):
    statements: list[tuple[int, float, bytes]]
    """The id, weight and vector of each."""


@dataclass(frozen=True)
class Clear(Request[None]):
    """Drops every statement."""


@dataclass(frozen=True)
class BearingOn(Request[dict[int, float]]):
    """Asks for the statements that bear most on a message: their scores by id, best first."""

    message: str
    count: int


AnyRequest = LoadEmbedder | Read | Add | Clear | BearingOn
