"""The loop that writes one reply, a token at a time."""

import codecs
from collections.abc import Callable, Iterator
from typing import Literal

from psyche.elpis.llama.cache import PromptCache
from psyche.elpis.llama.native import Brake, Vocabulary
from psyche.elpis.thinking import Delta, Tags, ThoughtSplitter

_THOUGHT_SHARE = 2 / 3
"""Of a reply's tokens. The thought is then closed for the model, so that an answer always follows."""


class Writer:
    def __init__(self, vocabulary: Vocabulary, cache: PromptCache, tags: Tags, *, thinking: bool) -> None:
        self._vocabulary = vocabulary
        self._cache = cache
        self._splitter = ThoughtSplitter(tags, opened=thinking)
        self._closing = vocabulary.tokenize(f"\n{tags.close}\n\n")
        self._tag_tokens = {*vocabulary.tokenize(tags.open), *vocabulary.tokenize(tags.close)}
        # One character can span several tokens.
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self.written = 0
        self.finish_reason: Literal["stop", "length"] = "length"

    def write(self, sample: Callable[[], int], limit: int, brake: Brake) -> Iterator[Delta]:
        while self.written < limit:
            tokens = [sample()]
            ended = self._vocabulary.ends_reply(tokens[0])
            if self._splitter.thinking and (ended or self.written >= limit * _THOUGHT_SHARE):
                tokens = self._closing[: limit - self.written]
            elif ended:
                self.finish_reason = "stop"
                break
            self.written += len(tokens)
            for token in tokens:
                piece = self._vocabulary.piece(token, show_control=token in self._tag_tokens)
                yield from self._splitter.feed(self._decoder.decode(piece))
            self._cache.append(tokens, brake)
        yield from self._splitter.finish()
