"""Keeps outside text from becoming control tokens.

llama.cpp turns a special token's spelling into that token wherever it stands, and does so for some kinds even
with `parse_special` off. So TOKEN_BREAK is put inside each such spelling in outside text, and the rendered
prompt is split at those breaks and tokenised in pieces. The model still reads every character.
"""

import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

Value = TypeVar("Value")

TOKEN_BREAK = "\ufdd0"
"""Marks where text is split before tokenising. Unicode reserves this noncharacter for a program's own use."""


class SpecialTokenGuard:
    def __init__(self, spellings: Iterable[str]) -> None:
        # Some vocabularies list runs of white space as special tokens, but those control nothing.
        self._spellings = {spelling for spelling in spellings if len(spelling) > 1 and spelling.strip()}
        self._lengths = {len(spelling) for spelling in self._spellings}
        first_characters = sorted({re.escape(spelling[0]) for spelling in self._spellings})
        self._starts = re.compile("|".join(first_characters) or TOKEN_BREAK)

    def protect(self, text: str) -> str:
        return self._starts.sub(self._break_up, text.replace(TOKEN_BREAK, ""))

    def protect_all(self, value: Value) -> Value:
        """Protects every string at any depth, since tool names, schemas and arguments are outside text."""
        protected: Any = value
        if isinstance(value, str):
            protected = self.protect(value)
        elif isinstance(value, dict):
            protected = dict(map(self.protect_all, value.items()))
        elif isinstance(value, list | tuple):
            protected = type(value)(map(self.protect_all, value))
        elif is_dataclass(value) and not isinstance(value, type):
            protected = replace(
                value, **{f.name: self.protect_all(getattr(value, f.name)) for f in fields(value)}
            )
        return cast(Value, protected)

    def _break_up(self, match: re.Match[str]) -> str:
        text, start = match.string, match.start()
        special = any(text[start : start + length] in self._spellings for length in self._lengths)
        return match[0] + TOKEN_BREAK if special else match[0]
