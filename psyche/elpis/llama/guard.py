"""Keeps outside text from becoming control tokens.

llama.cpp turns a special token's spelling into that token wherever it stands, and some kinds even
with `parse_special` off. So a seam is put inside each spelling in outside text, and the rendered
prompt is tokenised in pieces, cut at the seams. The model still reads every character.
"""

import re
from collections.abc import Iterable

SEAM = "\ufdd0"
"""A Unicode noncharacter, which is reserved for a program's own use."""


class Guard:
    def __init__(self, spellings: Iterable[str]) -> None:
        # Some vocabularies list runs of white space as special. Those control nothing.
        self._spellings = {spelling for spelling in spellings if len(spelling) > 1 and spelling.strip()}
        self._lengths = {len(spelling) for spelling in self._spellings}
        first_characters = sorted({re.escape(spelling[0]) for spelling in self._spellings})
        self._starts = re.compile("|".join(first_characters) or SEAM)

    def protect(self, text: str) -> str:
        return self._starts.sub(self._break_up, text.replace(SEAM, ""))

    def _break_up(self, match: re.Match[str]) -> str:
        text, start = match.string, match.start()
        special = any(text[start : start + length] in self._spellings for length in self._lengths)
        return match[0] + SEAM if special else match[0]
