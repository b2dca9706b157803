"""Rewriting a Markdown table so that each row can be understood in a passage of its own."""

import re
from itertools import chain, repeat

from psyche.text import one_line

_RULE = re.compile(r"[ \t|:]*-[ \t|:-]*")
_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")
_COLUMN_CHARACTERS = 40


def with_labelled_rows(text: str) -> str:
    """A row becomes "Name: Anna; Born: 1961". Every line keeps its number."""
    lines = text.split("\n")
    columns: list[str] = []
    for number, line in enumerate(lines):
        if "|" not in line:
            columns = []
        elif columns:
            cells = zip(chain(columns, repeat("")), _cells(line), strict=False)
            lines[number] = "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)
        elif number and _RULE.fullmatch(line) and "|" in (header := lines[number - 1]):
            columns = [one_line(name, _COLUMN_CHARACTERS) for name in _cells(header)]
            lines[number - 1 : number + 1] = ", ".join(filter(None, _cells(header))), ""
    return "\n".join(lines)


def _cells(line: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _BETWEEN_CELLS.split(line.strip().removeprefix("|"))]
