"""Laying out a Markdown block as lines of a given width."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import ClassVar

from rich import markdown
from rich.cells import chop_cells
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme

from psyche.tui.markdown.blocks import Block

CODE_MARGIN = 1
_TAB_SIZE = 4

# Styles use ANSI colours, which the app's theme turns into its own.
_SYNTAX_THEME = "ansi_light"
_STYLES = {
    **{f"markdown.h{level}": "bold" for level in range(2, 7)},
    "markdown.h1": "bold underline",
    "markdown.code": "cyan",
    "markdown.code_block": "none",
    "markdown.block_quote": "italic",
    "markdown.item.bullet": "dim",
    "markdown.item.number": "dim",
    "markdown.link": "underline",
    "markdown.link_url": "dim",
    "markdown.table.border": "dim",
    "markdown.table.header": "bold",
}
_CONSOLE = Console(theme=Theme(_STYLES), color_system="truecolor", force_terminal=True)


@dataclass(frozen=True)
class Line:
    text: Text
    code: bool = False
    wrapped: bool = False
    """Whether this line continues the previous one. The two are copied as one line."""
    tabs: int = 0
    """How many tabs the line's indentation stands for."""
    margin: Text = field(default_factory=Text)
    """Text that is shown before the line, and never copied."""

    def copied(self, start: int, stop: int | None) -> str:
        text = self.text.plain[start:stop]
        return text if start else text.replace(" " * _TAB_SIZE, "\t", self.tabs)


def segments(text: Text) -> list[Segment]:
    return list(text.render(_CONSOLE))


def typeset(block: Block, width: int) -> list[Line]:
    if block.is_code:
        return list(_code_lines(block.tokens[0].content, block.tokens[0].info, width))
    rows = _CONSOLE.render_lines(
        _PROSE.with_block(block), _CONSOLE.options.update_width(max(width, 10)), pad=False
    )
    lines = [_line_from_segments(row) for row in rows]
    shown = [number for number, line in enumerate(lines) if line.text.plain]
    return lines[shown[0] : shown[-1] + 1] if shown else [Line(Text(block.source.strip()))]


def _code_lines(source: str, info: str, width: int) -> Iterator[Line]:
    syntax = Syntax("", next(iter(info.split()), "text"), theme=_SYNTAX_THEME, tab_size=_TAB_SIZE)
    highlighted = syntax.highlight(source.expandtabs(_TAB_SIZE)).split("\n")
    for line, written in zip(highlighted, source.split("\n"), strict=False):
        cuts = list(accumulate(map(len, chop_cells(line.plain, max(width - 2 * CODE_MARGIN, 4)))))[:-1]
        tabs = len(written) - len(written.lstrip("\t"))
        for number, piece in enumerate(line.divide(cuts)):
            yield Line(piece, code=True, wrapped=number > 0, tabs=0 if number else tabs)


def _line_from_segments(row: list[Segment]) -> Line:
    text = Text()
    for segment in row:
        if segment.style and "code" in (meta := segment.style.meta):
            code: Line = meta["code"]
            return replace(code, margin=text)
        text.append(segment.text, segment.style)
    text.rstrip()
    return Line(text)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {}


class _NestedCode(markdown.CodeBlock):
    """Code inside a list or quotation. Each line passes through Rich's layout as a placeholder."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in _code_lines(str(self.text), self.lexer_name, options.max_width):
            yield from (Segment(" ", Style(meta={"code": line})), Segment.line())


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in getattr(table, "columns", ()):
                column.overflow = "fold"  # Rich would cut a long cell short.
            yield table


class _Prose(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _NestedCode,
        "code_block": _NestedCode,
        "table_open": _Table,
    }

    def with_block(self, block: Block) -> "_Prose":
        """Returns a copy, because constructing a `Markdown` builds a parser that would never be used."""
        prose = copy.copy(self)
        prose.parsed = list(block.tokens)
        return prose


_PROSE = _Prose("", hyperlinks=False)  # With hyperlinks off, a link's address is shown.
