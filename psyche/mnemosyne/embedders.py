"""What has to be known about an embedding model to read its numbers."""

from dataclasses import dataclass, replace
from pathlib import Path

import regex


@dataclass(frozen=True)
class Profile:
    query_prefix: str
    passage_prefix: str
    unrelated: float
    """The cosine of two texts with nothing in common."""
    related: float
    """The cosine from which a passage is about the query."""
    multilingual: bool = False

    def reads(self, text: str) -> bool:
        """To an English model, any two texts in another script are much alike."""
        latin = len(regex.findall(r"\p{Latin}", text))
        return self.multilingual or 2 * latin >= len(regex.findall(r"\p{Letter}", text))

    def closeness(self, cosine: float) -> float:
        """0 where unrelated and 1 where just related, whatever the embedder."""
        return (cosine - self.unrelated) / (self.related - self.unrelated)


_E5 = Profile("query: ", "passage: ", unrelated=0.72, related=0.82)
_PLAIN = Profile("", "", unrelated=0.05, related=0.42)


def profile(embedder: str) -> Profile:
    words = set(Path(embedder).name.lower().split("-"))
    return replace(
        _E5 if "e5" in words else _PLAIN, multilingual=bool(words & {"multilingual", "m3", "labse"})
    )
