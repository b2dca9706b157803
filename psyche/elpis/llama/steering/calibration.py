"""Deriving a model's control vectors, and finding how hard it can be steered."""

import math
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib.resources import files

import numpy as np

from psyche.elpis.backend import Prompt
from psyche.elpis.llama.cache import PromptCache
from psyche.elpis.llama.encoding.encoder import EncodedPrompt
from psyche.elpis.llama.loading import LoadedModel
from psyche.elpis.llama.native import AbortFlag, LayerCapture, LlamaContext
from psyche.elpis.llama.steering.control_vectors import Vectors, steered
from psyche.types.completions import Turn
from psyche.types.errors import ModelError
from psyche.types.events import SteeringTrial

STRENGTHS = (0.02, 0.04, 0.06, 0.09, 0.13, 0.18, 0.25, 0.35)
MAX_PERPLEXITY_RATIO = 1.35
"""The highest coherent ratio of steered to plain replies' perplexity, both judged by the unsteered model."""

_MIN_VARIETY = 0.85
"""The share of the plain replies' variety that steered replies must keep. Variety is the share of distinct
token pairs, and is checked because a model that repeats itself has a fine perplexity.
"""
_TRIAL_TOKENS = 40
_WINDOW = 512
_TEXTS = tomllib.loads(files(__package__).joinpath("contrasts.toml").read_text(encoding="utf-8"))


def derive(loaded: LoadedModel, abort: AbortFlag) -> Vectors:
    """Returns the mean difference between happy and sad replies, in the middle half of the layers."""
    model = loaded.model
    layers = range(max(model.layers // 4, 1), min(max(3 * model.layers // 4, 2), model.layers - 1))
    sums = np.zeros((model.layers - 1, model.width), np.float32)
    capture = LayerCapture(layers)
    with closing(LlamaContext(model, _WINDOW, loaded.threads, capture=capture)) as context:
        cache = PromptCache(context)
        for question in _TEXTS["questions"]:
            for frame in _TEXTS["frames"]:
                for sign, ending in zip((1, -1), frame, strict=True):
                    _read(cache, _encoded(loaded, question), abort)
                    tokens = model.vocabulary.tokenize(ending)[: context.batch]
                    cache.append(tokens, abort)
                    for layer, output in capture.outputs.items():
                        sums[layer - 1] += sign * output.reshape(-1, model.width).mean(axis=0)
    if not sums.any():
        raise ModelError("This kind of model cannot be steered. Leave `mood.steering` off.")
    sums /= len(_TEXTS["questions"]) * len(_TEXTS["frames"])
    return sums


def trials(loaded: LoadedModel, vectors: Vectors, abort: AbortFlag) -> Iterator[SteeringTrial]:
    """Tries increasing steering strengths, and stops after the first that makes the model incoherent."""
    with closing(LlamaContext(loaded.model, _WINDOW, loaded.threads)) as context:
        cache = PromptCache(context)
        plain_perplexity, plain_variety = _perplexity_and_variety(loaded, cache, vectors, 0, abort)
        for strength in STRENGTHS:
            perplexity, variety = _perplexity_and_variety(loaded, cache, vectors, strength, abort)
            ratio = perplexity / plain_perplexity
            coherent = ratio <= MAX_PERPLEXITY_RATIO and variety >= _MIN_VARIETY * plain_variety
            yield SteeringTrial(strength, ratio, coherent)
            if not coherent:
                return


def surprisals(
    cache: PromptCache, prompt: EncodedPrompt, reply: Sequence[int], abort: AbortFlag
) -> Iterator[float]:
    _read(cache, prompt, abort)
    for token in reply:
        logits = cache.context.logits()
        yield float(np.log(np.exp(logits - logits.max()).sum()) + logits.max() - logits[token])
        cache.append([token], abort)


def _perplexity_and_variety(
    loaded: LoadedModel, cache: PromptCache, vectors: Vectors, strength: float, abort: AbortFlag
) -> tuple[float, float]:
    """Returns the perplexity and the variety of greedy replies that are steered at this strength."""
    token_surprisals: list[float] = []
    distinct_pairs = 0
    for question in _TEXTS["trials"]:
        prompt, reply = _encoded(loaded, question), list[int]()
        _read(cache, prompt, abort)
        with steered(cache, vectors, strength):
            while len(reply) < _TRIAL_TOKENS and not (
                reply and loaded.model.vocabulary.ends_reply(reply[-1])
            ):
                reply.append(int(cache.context.logits().argmax()))
                cache.append(reply[-1:], abort)
        token_surprisals += surprisals(cache, prompt, reply, abort)
        distinct_pairs += len(set(zip([-1, *reply], reply, strict=False)))
    return math.exp(sum(token_surprisals) / len(token_surprisals)), distinct_pairs / len(token_surprisals)


def _encoded(loaded: LoadedModel, question: str) -> EncodedPrompt:
    return loaded.encoder.encode(Prompt((Turn("system", "You are a companion."), Turn("user", question))))


def _read(cache: PromptCache, prompt: EncodedPrompt, abort: AbortFlag) -> None:
    cache.trim_for(prompt.tokens[:-1])
    for _ in cache.read(prompt, abort):
        pass
