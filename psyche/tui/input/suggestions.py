"""The commands or files that the draft could go on to name."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.content import Content
from textual.widgets import Static

_ROWS = 8


@dataclass(frozen=True)
class Suggestion:
    typed: str
    """The end of the draft that is being completed."""
    text: str
    """The text that replaces `typed`."""
    label: str
    summary: str = ""


class Suggestions(Static):
    def __init__(self, suggest: Callable[[str], list[Suggestion]]) -> None:
        """`suggest` is given the draft up to the cursor."""
        super().__init__()
        self._suggest = suggest
        self._offered: list[Suggestion] = []
        self._draft = ""
        self._highlighted = 0

    @property
    def chosen(self) -> Suggestion | None:
        return self._offered[self._highlighted] if self._offered else None

    def update_for(self, before_cursor: str) -> None:
        if before_cursor == self._draft:
            return
        offered = self._suggest(before_cursor)
        self._draft, self._highlighted = before_cursor, 0
        if offered or self._offered:
            self._offered = offered
            self._draw()

    def move(self, step: int) -> None:
        self._highlighted = (self._highlighted + step) % len(self._offered)
        self._draw()

    def _draw(self) -> None:
        self.display = bool(self._offered)
        first = max(0, self._highlighted - _ROWS + 1)
        lines = [
            Content.assemble(
                (f"› {row.label:<20}", "bold") if row is self.chosen else f"  {row.label:<20}",
                (row.summary, "dim"),
            )
            for row in self._offered[first : first + _ROWS]
        ]
        if (more := len(self._offered) - first - _ROWS) > 0:
            lines.append(Content.styled(f"  ↓ {more:,} more", "dim"))
        self.update(Content("\n").join(lines))
