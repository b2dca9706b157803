"""How many of a model's layers its graphics cards can hold, and how large a window the machine can."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from psyche.config import LARGEST_AUTO_WINDOW, USUAL_WINDOW
from psyche.elpis.llama.requests import Card

HEADROOM = 512 * 2**20
"""The bytes left free on each card, for the driver and the desktop."""

CONTEXTS = 2
"""The number of contexts: the chat's, and the spare that compaction and dreams use."""

WINDOWS = (USUAL_WINDOW // 2, USUAL_WINDOW, 2 * USUAL_WINDOW, LARGEST_AUTO_WINDOW)
"""The windows among which `context_tokens = "auto"` chooses."""

_RAM_FOR_THE_REST = 3 * 2**30
"""The bytes left for the system, and for Psyche's other processes."""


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
    room = sum(max(0, card.free - HEADROOM - CONTEXTS * footprint.scratch) for card in cards)
    return sum(total <= room for total in accumulate(_layer_costs(footprint)))


def choose_window(footprints: Mapping[int, Footprint], cards: Sequence[Card], ram: int) -> int:
    """The usual window, or a larger one that runs wholly on the cards, or a smaller one if RAM is short.

    A CPU gets no more than the usual, however much RAM it has, since it would take minutes to read it.
    """
    fast_cards = [card for card in cards if not card.integrated]
    for window, footprint in sorted(footprints.items(), reverse=True):
        costs = _layer_costs(footprint)
        if layers_that_fit(footprint, fast_cards) == len(costs):
            return window
        in_ram = sum(costs[layers_that_fit(footprint, fast_cards) :])
        if window <= USUAL_WINDOW and in_ram <= ram - _RAM_FOR_THE_REST:
            return window
    return min(footprints)


def _layer_costs(footprint: Footprint) -> list[int]:
    """The bytes of each layer with its caches, in the order in which llama.cpp offloads them."""
    tensors = footprint.tensors
    blocks: Counter[int] = Counter()
    for name, size in tensors.items():
        if match := re.match(r"blk\.(\d+)\.", name):
            blocks[int(match[1])] += size
    # A model with tied embeddings puts a copy of them on the card as its output layer.
    output = tensors.get("output.weight", tensors.get("token_embd.weight", 0))
    return [output, *(blocks[n] + CONTEXTS * footprint.cache // len(blocks) for n in sorted(blocks)[::-1])]
