"""Telling a model's reasoning from its answer, while both stream."""

from dataclasses import dataclass
from typing import Literal

from psyche.types.events import TextDelta, ThoughtDelta

Delta = ThoughtDelta | TextDelta


@dataclass(frozen=True)
class Tags:
    open: str
    close: str


PROMPTED = Tags("<thinking>", "</thinking>")
"""The tags that a model is asked to use if it has no thinking mode of its own."""

THINK = Tags("<think>", "</think>")

_NATIVE = (
    THINK,
    Tags("<|channel>thought", "<channel|>"),
    Tags("[THINK]", "[/THINK]"),
    Tags("<seed:think>", "</seed:think>"),
)


def tags_for(template: str) -> Tags:
    return next((tags for tags in _NATIVE if tags.close in template), PROMPTED)


def safe_length(text: str, tag: str) -> int:
    """Returns how much streamed text can be released: all but a possible start of the tag, and the white
    space before that.
    """
    starts = range(max(0, len(text) - len(tag)), len(text) + 1)
    return len(text[: next(start for start in starts if tag.startswith(text[start:]))].rstrip())


class ThoughtSplitter:
    """Splits a reply into thought and answer, with the same result however the stream is chunked.

    A thought can only open the reply. Once the answer has begun, tags are ordinary text, so a reply can talk
    about them. White space around the thought and before the answer is dropped.
    """

    def __init__(self, tags: Tags, *, opened: bool) -> None:
        """`opened` says that the prompt ended with the opening tag."""
        self._tags = tags
        self._part: Literal["thought", "answer"] = "thought" if opened else "answer"
        self._begun = False
        self._held = ""

    @property
    def thinking(self) -> bool:
        return self._part == "thought"

    def feed(self, text: str) -> list[Delta]:
        self._held += text
        if not self._begun and not self._skip_preamble():
            return []
        if not self.thinking:
            return self._release(len(self._held))
        thought, closed, rest = self._held.partition(self._tags.close)
        if not closed:
            return self._release(safe_length(thought, self._tags.close))
        deltas = self._release(len(thought.rstrip()))
        self._part, self._begun, self._held = "answer", False, ""
        return deltas + self.feed(rest)

    def finish(self) -> list[Delta]:
        return self._release(len(self._held.rstrip()))

    def _skip_preamble(self) -> bool:
        """Consumes leading white space and tags, and returns whether real text has begun."""
        tags = self._tags
        while True:
            self._held = self._held.lstrip()
            if self._held.startswith(tags.open):
                self._part, self._held = "thought", self._held.removeprefix(tags.open)
            elif self._held.startswith(tags.close):
                self._part, self._held = "answer", self._held.removeprefix(tags.close)
            else:
                self._begun = not (tags.open.startswith(self._held) or tags.close.startswith(self._held))
                return self._begun

    def _release(self, length: int) -> list[Delta]:
        text, self._held = self._held[:length], self._held[length:]
        if not text:
            return []
        return [ThoughtDelta(text) if self.thinking else TextDelta(text)]
