"""Markdown that arrives a piece at a time. Finished blocks are drawn once, and only the last is redrawn."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

LONG_BLOCK_LINES = 25

# Some rules are off, so that text such as List<int>, &#27; and [name]: value is shown as written.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
_PARSER.enable(["strikethrough", "table"]).disable(["entity", "reference", "image", "autolink"])

_ARITHMETIC = re.compile(r"(?<=[0-9A-Za-z)])\*(?=[0-9A-Za-z(])|(?<=[0-9A-Za-z)])\*\*(?=[0-9(])")


def _arithmetic_rule(state: StateInline, silent: bool) -> bool:
    """Keeps the stars in arithmetic as text. CommonMark reads 2*3*4 as 234, with the 3 in italics."""
    stars = _ARITHMETIC.match(state.src, state.pos)
    if stars:
        state.pending += "" if silent else stars[0]
        state.pos = stars.end()
    return bool(stars)


_PARSER.inline.ruler.before("emphasis", "arithmetic", _arithmetic_rule)


@dataclass(frozen=True)
class Block:
    source: str
    tokens: Sequence[Token] = field(compare=False)
    continues: bool = False
    """Whether this is a further part of the previous block, which was too long to keep drawing whole."""

    @property
    def is_code(self) -> bool:
        return self.tokens[0].type in ("fence", "code_block")


class BlockStream:
    def __init__(self) -> None:
        self._unfinished_source = ""
        self._continues = False

    def feed(self, text: str) -> tuple[list[Block], list[Block]]:
        """Returns the blocks that this text finished, and those that may still change."""
        lines = (self._unfinished_source + text).split("\n")
        blocks = self._parse(lines)
        # A block is finished once a whole line of a later one has come. Half a line proves nothing:
        # "2" after a list is a paragraph, and "2." is the list's next item.
        settled = max((n for n, (line, _) in enumerate(blocks) if line < len(lines) - 1), default=0)
        finished = [block for _, block in blocks[:settled]]
        if settled:
            lines, self._continues = lines[blocks[settled][0] :], False
        elif len(blocks) == 1 and (split := _split_point(blocks[0][1], lines)):
            cut, heading = split
            finished = [block for _, block in self._parse([*lines[:cut], ""])]
            lines, self._continues = heading + lines[cut:], blocks[0][1].tokens[0].type != "table_open"
            blocks = self._parse(lines)
        self._unfinished_source = "\n".join(lines)
        return finished, [block for _, block in blocks[settled:]]

    def _parse(self, lines: Sequence[str]) -> list[tuple[int, Block]]:
        blocks = enumerate(_blocks(lines))
        return [(line, replace(block, continues=self._continues and n == 0)) for n, (line, block) in blocks]


def _split_point(block: Block, lines: list[str]) -> tuple[int, list[str]] | None:
    """Where a long block can be cut in two, and the lines that its second part must begin with."""
    first = block.tokens[0]
    start, stop = first.map or (0, 0)
    # The cut is never at the closing fence, nor at a line that is still being written.
    last = min(stop, len(lines) - 1) - 2
    if last - start < LONG_BLOCK_LINES:
        return None
    if first.type == "fence":
        # Code is not cut inside a Python string, whose second part would be coloured as code.
        return None if "".join(lines[:last]).count('"""') % 2 else (last, lines[start : start + 1])
    if first.type == "table_open":
        return last, lines[start : start + 2]
    items = [
        token.map[0]
        for token in block.tokens
        if token.type == "list_item_open" and token.level == 1 and token.map
    ]
    cut = max((line for line in items if start < line <= last), default=None)
    return None if cut is None else (cut, [])


def _blocks(lines: Sequence[str]) -> Iterator[tuple[int, Block]]:
    """Each top-level block, with the line it starts on."""
    tokens: list[Token] = []
    for token in _PARSER.parse("\n".join(lines)):
        for child in token.children or ():
            if child.type == "softbreak":
                child.type = "hardbreak"  # A model's single line breaks are meant to be seen.
            elif child.type == "text" and tokens[0].type == "table_open":
                child.content = re.sub(r"<br ?/?> ?", "\n", child.content)  # A cell has no other line break.
        tokens.append(token)
        if token.level == 0 and token.nesting <= 0:
            start, stop = tokens[0].map or (0, 0)
            yield start, Block("\n".join(lines[start:stop]), tokens)
            tokens = []


def code_blocks(text: str) -> list[str]:
    return [token.content for token in _PARSER.parse(text) if token.type in ("fence", "code_block")]
