"""The traits of an embedding model that are needed to use its vectors."""

from dataclasses import dataclass, replace
from pathlib import Path

import regex


@dataclass(frozen=True)
class EmbedderTraits:
    query_prefix: str
    passage_prefix: str
    related: float
    """The least cosine at which a passage is about a query, once each vector has had its mean subtracted."""
    multilingual: bool = False

    def can_read(self, text: str) -> bool:
        """Whether the embedder can read a text's script. An English model finds all non-Latin texts alike."""
        latin = len(regex.findall(r"\p{Latin}", text))
        return self.multilingual or 2 * latin >= len(regex.findall(r"\p{Letter}", text))


_E5 = EmbedderTraits("query: ", "passage: ", related=0.25)
_PLAIN = EmbedderTraits("", "", related=0.35)


def traits_of(embedder: str) -> EmbedderTraits:
    words = set(Path(embedder).name.lower().split("-"))
    return replace(
        _E5 if "e5" in words else _PLAIN, multilingual=bool(words & {"multilingual", "m3", "labse"})
    )
