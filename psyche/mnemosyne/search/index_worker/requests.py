"""What the index worker can be asked. Vectors are little-endian float32, of unit length."""

from dataclasses import dataclass
from pathlib import Path

from psyche.mnemosyne.search.classifier import Classifier
from psyche.types.completions import Embeddings
from psyche.workers.wire import Request

MODULE = "psyche.mnemosyne.search.index_worker.worker"


@dataclass(frozen=True)
class Extent:
    """The index holds `count` passages, the last of which has the id `last_id`."""

    last_id: int = 0
    count: int = 0


@dataclass(frozen=True)
class Neighbours:
    vector: bytes
    passage_ids: tuple[int, ...]


@dataclass(frozen=True)
class Calibration:
    """What was fitted to the embedder."""

    mean_passage: bytes
    """Not of unit length."""
    intents: Classifier


@dataclass(frozen=True)
class LoadEmbedder(Request[Calibration]):
    name: str


@dataclass(frozen=True)
class Open(Request[Extent]):
    """Opens the index, and empties it if `empty` is set or the folder does not match its seal."""

    folder: Path
    empty: bool


@dataclass(frozen=True)
class Embed(Request[list[bytes]]):
    texts: tuple[str, ...]


@dataclass(frozen=True)
class EmbedForCaller(Request[Embeddings]):
    texts: tuple[str, ...]


@dataclass(frozen=True)
class Add(Request[None]):
    """The vectors can be searched at once, from memory, and wait there for `Write`."""

    vectors: dict[int, bytes]


@dataclass(frozen=True)
class Write(Request[Extent]):
    """Moves the first so many waiting vectors into Chroma."""

    count: int


@dataclass(frozen=True)
class Close(Request[None]):
    """Lets go of the folder, and of the vectors that were waiting."""


@dataclass(frozen=True)
class Nearest(Request[Neighbours]):
    query: str
    count: int


AnyRequest = LoadEmbedder | Open | Embed | EmbedForCaller | Add | Write | Close | Nearest
