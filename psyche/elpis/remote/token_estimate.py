"""Token counts for a model whose tokenizer is out of reach, learned from those that its server reports."""

import json
import math
from dataclasses import dataclass
from typing import Any

_FIRST_GUESS = 0.3
_FEWEST_PER_BYTE = 0.15
"""Ordinary text has at least this many tokens a byte, in any language."""
_SMALLEST_WINDOW = 1024
_TELLING_GROWTH_BYTES = 400


@dataclass(frozen=True)
class _Report:
    fields: dict[str, Any]
    tokens: int


class TokenEstimate:
    def __init__(self) -> None:
        self._per_byte = _FIRST_GUESS
        self._earlier: _Report | None = None

    def of_text(self, text: str) -> int:
        return math.ceil(len(text.encode()) * self._per_byte)

    def of_prompt(self, fields: dict[str, Any]) -> int:
        return math.ceil(_size(fields) * self._per_byte)

    def was_too_low(self) -> None:
        self._per_byte *= 1.25

    def forget_prompt(self) -> None:
        self._earlier = None

    def learn(self, fields: dict[str, Any], tokens: int) -> None:
        self._per_byte = max(tokens / _size(fields), _FEWEST_PER_BYTE)
        if not 0 < self._growth(fields) < _TELLING_GROWTH_BYTES:  # Short turns are left to add up.
            self._earlier = _Report(fields, tokens)

    def shows_truncation(self, fields: dict[str, Any], tokens: int) -> bool:
        """Whether a count is too low for its prompt, or has stalled while the conversation has grown."""
        if tokens < _SMALLEST_WINDOW:
            return False
        if self._earlier and (growth := self._growth(fields)) >= _TELLING_GROWTH_BYTES:
            return tokens - self._earlier.tokens < growth * _FEWEST_PER_BYTE / 3
        return tokens < _size(fields) * _FEWEST_PER_BYTE

    def _growth(self, fields: dict[str, Any]) -> int:
        """The bytes by which a prompt continues the earlier one, or 0 if it does not continue it."""
        if self._earlier is None:
            return 0
        before = self._earlier.fields
        continues = before == fields | {"messages": fields["messages"][: len(before["messages"])]}
        # Templates leave out the thoughts of earlier turns, so that the count can fall.
        has_thoughts = any("reasoning" in key for message in before["messages"] for key in message)
        return _size(fields) - _size(before) if continues and not has_thoughts else 0


def _size(fields: dict[str, Any]) -> int:
    return len(json.dumps(fields, ensure_ascii=False).encode())
