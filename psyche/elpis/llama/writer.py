"""The loop that writes one reply, a token at a time."""

import codecs
import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from psyche.elpis.backend import Prompt
from psyche.elpis.llama.cache import PromptCache
from psyche.elpis.llama.encoding.encoder import Encoder
from psyche.elpis.llama.native import AbortFlag, Sampler
from psyche.elpis.parsing.dialects.splitter import CallSplitter
from psyche.elpis.parsing.stops import StopSplitter
from psyche.elpis.parsing.thinking import Delta, ThoughtSplitter
from psyche.types.completions import Controls
from psyche.types.events import FinishReason, TextDelta, ToolRequested

_MAX_THOUGHT_SHARE = 2 / 3
"""The share of a reply's tokens after which the thought is forced to close, so that an answer follows."""
_BURST_SECONDS = 0.05
"""Tokens within this interval are sent together. Waking the host and its client for every token would cost
the model a core.
"""

ReplyEvent = Delta | ToolRequested


class ReplyWriter:
    def __init__(
        self, encoder: Encoder, cache: PromptCache, sampler: Sampler, prompt: Prompt, controls: Controls
    ) -> None:
        vocabulary, tags, dialect = encoder.vocabulary, encoder.tags, encoder.dialect
        self._vocabulary = vocabulary
        self._cache = cache
        self._sampler = sampler
        self._prompt = prompt
        self._dialect = dialect
        self._thoughts = ThoughtSplitter(
            tags, opened=prompt.thinking, call_opening=dialect.open if prompt.tools else ""
        )
        self._calls = CallSplitter(dialect, prompt.tools) if prompt.tools else None
        self._json_or_calls = controls.schema is not None
        self._thought_closing = vocabulary.tokenize(f"\n{tags.close}\n\n")
        self._call_opening = vocabulary.tokenize(dialect.open) if controls.must_call else []
        self._stops = StopSplitter(controls.stop)
        self._one_call = controls.one_call
        self._markup = {*vocabulary.tokenize(tags.open + tags.close + dialect.open + dialect.close)}
        # One character can span several tokens.
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._stopped = False
        self.written = 0
        self.finish_reason: FinishReason = "length"

    def write(self, limit: int, abort: AbortFlag) -> Iterator[ReplyEvent]:
        pending: list[ReplyEvent] = []
        due = time.monotonic()
        for step in self._steps(limit, abort):
            pending += self._until_stop(step)
            if self._stopped:
                self.finish_reason = "stop"
                break
            if pending and (now := time.monotonic()) >= due:
                yield from pending
                pending, due = [], now + _BURST_SECONDS
        else:
            pending += _text_deltas(self._stops.finish())
        yield from pending

    def _until_stop(self, events: Iterable[ReplyEvent]) -> Iterator[ReplyEvent]:
        for event in events:
            if isinstance(event, TextDelta):
                yield from _text_deltas(self._stops.feed(event.text))
            else:
                yield from _text_deltas(self._stops.finish())
                yield event
            if self._stops.stopped or (self._one_call and isinstance(event, ToolRequested)):
                self._stopped = True
                return

    def _steps(self, limit: int, abort: AbortFlag) -> Iterator[Iterable[ReplyEvent]]:
        """Generates tokens, and yields the events that each one adds, which may be none."""
        # Gemma's larger models open a thought even with thinking off. It is closed again at once.
        last_of_thought = limit * _MAX_THOUGHT_SHARE if self._prompt.thinking else 0
        while self.written < limit:
            tokens = self._call_opening[:limit] or [self._sampler.sample(self._cache.context.logits())]
            self._call_opening = []
            ended = self._vocabulary.ends_reply(tokens[0])
            if self._thoughts.thinking and (ended or self.written >= last_of_thought):
                tokens = self._thought_closing[: limit - self.written]
            elif ended or (self._calls and self._calls.finished):
                self.finish_reason = "stop"
                break
            self.written += len(tokens)
            for token in tokens:
                shown = token in self._markup or bool(self._calls and self._calls.in_call)
                text = self._decoder.decode(self._vocabulary.piece(token, show_control=shown))
                yield self._without_markup(self._thoughts.feed(text))
            self._cache.append(tokens, abort)
        yield self._without_markup(self._thoughts.finish())
        if self._calls:
            yield self._calls.finish()

    def _without_markup(self, deltas: Iterable[Delta]) -> Iterator[ReplyEvent]:
        """Takes tool calls out of the text, and applies their grammar only between a call's tags."""
        for delta in deltas:
            if self._json_or_calls:
                # The first character decides. A tag inside a JSON string is only text.
                self._json_or_calls = False
                self._calls = self._calls if delta.text[0] == self._dialect.open[0] else None
            if not (self._calls and isinstance(delta, TextDelta)):
                yield delta
                continue
            was_in_call = self._calls.in_call
            yield from self._calls.feed(delta.text)
            if self._calls.in_call != was_in_call:
                self._sampler.in_call = self._calls.in_call
                # Steering stays off for the rest of the reply, since only more calls may follow.
                self._cache.context.steer(None)
                self._sampler.constrain(self._call_grammar if self._calls.at_call_start else None)

    @cached_property
    def _call_grammar(self) -> str:
        return self._dialect.grammar(self._prompt.tools)


def _text_deltas(text: str) -> list[TextDelta]:
    return [TextDelta(text)] if text else []
