"""Choosing the next token."""

from __future__ import annotations  # llama_cpp defines some of its types only for type checkers.

import ctypes
from collections.abc import Collection, Sequence

import numpy as np
from llama_cpp import llama_cpp as c
from numpy.typing import NDArray

from psyche.elpis.llama.native.model import Vocabulary
from psyche.elpis.llama.sampling_defaults import SamplerSettings
from psyche.types.errors import InputError

_PENALTY_WINDOW = 64
_UNWANTED_LOGITS = 4.0
"""What an unwanted first token loses. It is then likeliest only if it was 55 times as likely as the next."""
_RANDOM_SEED = c.LLAMA_DEFAULT_SEED


class Sampler:
    def __init__(
        self,
        vocabulary: Vocabulary,
        settings: SamplerSettings,
        call_settings: SamplerSettings,
        banned: Collection[int],
        unwanted_first: Collection[int] = (),
    ) -> None:
        self.in_call = False
        self._vocabulary = vocabulary
        self._grammar: c.llama_sampler_p | None = None
        self._banned = list(banned)
        self._unwanted = list(unwanted_first)
        self._ids = np.arange(vocabulary.size, dtype=np.int32)
        self._table = np.empty(vocabulary.size, [("id", np.int32), ("logit", np.float32), ("p", np.float32)])
        self._chains = self._chain(settings), self._chain(call_settings)

    def constrain(self, grammar: str | None) -> None:
        """Makes the following tokens obey a grammar. None removes the constraint."""
        if self._grammar:
            c.llama_sampler_free(self._grammar)
        self._grammar = None
        if grammar:
            self._grammar = c.llama_sampler_init_grammar(self._vocabulary.handle, grammar.encode(), b"root")
            if not self._grammar:
                raise InputError("That schema or tool cannot be made into a grammar. Simplify it.")

    def sample(self, logits: NDArray[np.float32]) -> int:
        chain = self._chains[self.in_call]
        token = self._choose(logits, [chain])
        if self._grammar:
            # Checking the chosen token, and choosing again if it breaks the grammar, is much cheaper than
            # checking the whole vocabulary.
            if not self._grammatical(self._grammar, token):
                token = self._choose(logits, [self._grammar, chain])
            c.llama_sampler_accept(self._grammar, token)
        for chain in self._chains:
            c.llama_sampler_accept(chain, token)
        self._unwanted = []
        return token

    def _chain(self, settings: SamplerSettings) -> c.llama_sampler_p:
        chain: c.llama_sampler_p = c.llama_sampler_chain_init(c.llama_sampler_chain_default_params())
        for step in (
            c.llama_sampler_init_penalties(
                self._vocabulary.size,
                _PENALTY_WINDOW,
                settings.repeat_penalty,
                settings.frequency_penalty,
                settings.presence_penalty,
            ),
            c.llama_sampler_init_top_k(settings.top_k),
            c.llama_sampler_init_top_p(settings.top_p, 1),
            c.llama_sampler_init_min_p(settings.min_p, 1),
            c.llama_sampler_init_temp(settings.temperature),
            c.llama_sampler_init_dist(
                _RANDOM_SEED if settings.seed is None else settings.seed % _RANDOM_SEED
            ),
        ):
            c.llama_sampler_chain_add(chain, step)
        return chain

    def _choose(self, logits: NDArray[np.float32], samplers: Sequence[c.llama_sampler_p]) -> int:
        table = self._table
        table["id"], table["logit"] = self._ids, logits
        table["logit"][self._banned] = -np.inf
        table["logit"][self._unwanted] -= _UNWANTED_LOGITS
        candidates = c.llama_token_data_array(
            table.ctypes.data_as(c.llama_token_data_p), len(table), -1, False
        )
        for sampler in samplers:
            c.llama_sampler_apply(sampler, ctypes.byref(candidates))
        return int(candidates.data[candidates.selected].id)

    @staticmethod
    def _grammatical(grammar: c.llama_sampler_p, token: int) -> bool:
        candidate = c.llama_token_data(token, 0, 0)
        candidates = c.llama_token_data_array(ctypes.pointer(candidate), 1, -1, False)
        c.llama_sampler_apply(grammar, ctypes.byref(candidates))
        return bool(candidate.logit == 0)

    def close(self) -> None:
        for chain in self._chains:
            c.llama_sampler_free(chain)
        self.constrain(None)
