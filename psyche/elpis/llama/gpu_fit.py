"""How many of a model's layers its graphics cards can hold."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from psyche.elpis.llama.requests import Card

HEADROOM = 512 * 2**20
"""The bytes left free on each card, for the driver and the desktop."""

CONTEXTS = 2
"""The number of contexts: the chat's, and the spare that compaction and dreams use."""


@dataclass(frozen=True)
class Footprint:
    """The memory that a model needs, in bytes."""

    tensors: Mapping[str, int]
    cache: int
    """One context's cache, over all layers."""
    scratch: int
    """One context's working memory, which each card needs."""


def layers_that_fit(footprint: Footprint, cards: Sequence[Card]) -> int:
    """Returns a value for `n_gpu_layers`, which counts from the output layer backwards."""
    tensors = footprint.tensors
    blocks: Counter[int] = Counter()
    for name, size in tensors.items():
        if match := re.match(r"blk\.(\d+)\.", name):
            blocks[int(match[1])] += size
    # A model with tied embeddings puts a copy of them on the card as its output layer.
    costs = [tensors.get("output.weight", tensors.get("token_embd.weight", 0))]
    costs += [blocks[n] + CONTEXTS * footprint.cache // len(blocks) for n in sorted(blocks, reverse=True)]
    room = sum(max(0, card.free - HEADROOM - CONTEXTS * footprint.scratch) for card in cards)
    for count, cost in enumerate(costs):
        room -= cost
        if room < 0:
            return count
    return len(costs)
