"""Telling a model's reasoning from its answer, while both stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from psyche.types.events import TextDelta, ThoughtDelta

Delta = ThoughtDelta | TextDelta


@dataclass(frozen=True)
class Tags:
    open: str
    close: str
    strays: tuple[str, ...] = ()
    """Markup that the model may leave anywhere in its answer. Such a model may also think again there."""


PROMPTED = Tags("<thinking>", "</thinking>")
"""The tags that a model is asked to use if it has no thinking mode of its own."""

THINK = Tags("<think>", "</think>")

_NATIVE = (
    THINK,
    Tags("<|channel>thought", "<channel|>", strays=("<|channel>", "<channel|>")),
    Tags("[THINK]", "[/THINK]"),
    Tags("<seed:think>", "</seed:think>"),
)


def tags_for(template: str) -> Tags:
    return next((tags for tags in _NATIVE if tags.close in template), PROMPTED)


class ThoughtSplitter:
    """Splits a reply into thought and answer, with the same result however the stream is chunked.

    Once the answer has begun, tags are ordinary text, so that a reply can talk about them, unless the model
    is one that leaves strays. White space around a thought and before the answer is dropped.
    """

    def __init__(self, tags: Tags, *, opened: bool, call_opening: str = "") -> None:
        """`opened` says that the prompt ended with the opening tag.

        `call_opening` starts a tool call. It ends a thought, and from there on all is passed on as answer.
        """
        self._tags = tags
        self._call_opening = call_opening
        self._part: Literal["thought", "answer", "calls"] = "thought" if opened else "answer"
        self._begun: set[str] = set()
        self._held = ""
        self._held_space = {"thought": "", "answer": ""}

    @property
    def thinking(self) -> bool:
        return self._part == "thought"

    def feed(self, text: str) -> list[Delta]:
        self._held += text
        return self._split(ended=False)

    def finish(self) -> list[Delta]:
        return self._split(ended=True)

    def _split(self, *, ended: bool) -> list[Delta]:
        deltas: list[Delta] = []
        while self._held:
            tags = self._awaited_tags()
            if start := _first_tag(self._held, tags, whole=ended):
                text, self._held = self._held[:start], self._held[start:]
                deltas += self._release(text)
            elif not ended and any(tag.startswith(self._held) and tag != self._held for tag in tags):
                break
            else:
                self._follow(max(filter(self._held.startswith, tags), key=len))
        return deltas

    def _awaited_tags(self) -> list[str]:
        tags = self._tags
        if self._part == "calls":
            return []
        awaited = [self._call_opening] if self._call_opening else []
        if tags.strays or self._part not in self._begun:
            return [*awaited, tags.open, tags.close, *tags.strays]
        return [*awaited, tags.close] if self.thinking else awaited

    def _follow(self, tag: str) -> None:
        if tag == self._call_opening:
            self._part = "calls"
            return
        self._held = self._held.removeprefix(tag)
        if tag in (self._tags.open, self._tags.close):
            self._part = "thought" if tag == self._tags.open else "answer"

    def _release(self, text: str) -> list[Delta]:
        part = self._part
        if part == "calls":
            return [TextDelta(text)]
        text = self._held_space[part] + text if part in self._begun else text.lstrip()
        shown = text.rstrip() if self.thinking or self._tags.strays else text
        self._held_space[part] = text[len(shown) :]
        if not shown:
            return []
        self._begun.add(part)
        return [ThoughtDelta(shown) if self.thinking else TextDelta(shown)]


def _first_tag(text: str, tags: Sequence[str], *, whole: bool) -> int:
    """Where the first tag begins, or else the text's length. Unless `whole`, a tag that is cut off counts."""
    for start in range(len(text) if tags else 0):
        for tag in tags:
            if text.startswith(tag, start) or (not whole and tag.startswith(text[start : start + len(tag)])):
                return start
    return len(text)
