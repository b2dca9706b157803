"""Markdown that arrives a piece at a time. Finished blocks are drawn once, and only the last is redrawn."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# Without these rules, text such as List<int>, &#27; and [name]: value is shown as it was written.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
_PARSER.enable(["strikethrough", "table"]).disable(["entity", "reference", "image", "autolink"])

_ARITHMETIC = re.compile(r"(?<=[0-9A-Za-z)])\*(?=[0-9A-Za-z(])|(?<=[0-9A-Za-z)])\*\*(?=[0-9(])")


def _arithmetic(state: StateInline, silent: bool) -> bool:
    """CommonMark reads 2*3*4 as 234, with the 3 in italics."""
    stars = _ARITHMETIC.match(state.src, state.pos)
    if stars:
        state.pending += "" if silent else stars[0]
        state.pos = stars.end()
    return bool(stars)


_PARSER.inline.ruler.before("emphasis", "arithmetic", _arithmetic)


@dataclass(frozen=True)
class Block:
    source: str
    tokens: Sequence[Token] = field(compare=False)

    @property
    def is_code(self) -> bool:
        return self.tokens[0].type in ("fence", "code_block")


class BlockStream:
    def __init__(self) -> None:
        self._open = ""

    def feed(self, text: str) -> tuple[list[Block], list[Block]]:
        """Returns the blocks that this text finished, and those that may still change."""
        self._open += text
        lines = self._open.split("\n")
        blocks = list(_blocks(lines))
        # A block is finished once a whole line of a later one has come. Half a line proves nothing:
        # "2" after a list is a paragraph, and "2." is the list's next item.
        settled = max((n for n, (line, _) in enumerate(blocks) if line < len(lines) - 1), default=0)
        if settled:
            self._open = "\n".join(lines[blocks[settled][0] :])
        return [block for _, block in blocks[:settled]], [block for _, block in blocks[settled:]]


def _blocks(lines: Sequence[str]) -> Iterator[tuple[int, Block]]:
    """Each top-level block, with the line it starts on."""
    tokens: list[Token] = []
    for token in _PARSER.parse("\n".join(lines)):
        for child in token.children or ():
            if child.type == "softbreak":
                child.type = "hardbreak"  # A model that breaks a line means it.
        tokens.append(token)
        if token.level == 0 and token.nesting <= 0:
            start, stop = tokens[0].map or (0, 0)
            yield start, Block("\n".join(lines[start:stop]), tokens)
            tokens = []


def code_blocks(text: str) -> list[str]:
    return [token.content for token in _PARSER.parse(text) if token.type in ("fence", "code_block")]
