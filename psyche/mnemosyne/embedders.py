"""What has to be known about an embedding model to read its numbers."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Profile:
    query_prefix: str
    passage_prefix: str
    unrelated: float
    """The cosine of two texts with nothing in common."""
    related: float
    """The cosine from which a passage is about the query."""

    def closeness(self, cosine: float) -> float:
        """0 where unrelated and 1 where just related, whatever the embedder."""
        return max(0.0, (cosine - self.unrelated) / (self.related - self.unrelated))


_E5 = Profile("query: ", "passage: ", unrelated=0.72, related=0.82)
_PLAIN = Profile("", "", unrelated=0.05, related=0.42)


def profile(embedder: str) -> Profile:
    return _E5 if "e5" in Path(embedder).name.lower().split("-") else _PLAIN
