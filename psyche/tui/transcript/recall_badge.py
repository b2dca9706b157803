"""The lines under a reply that say what was recalled for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from psyche.phrases import byline
from psyche.text import one_line, printable
from psyche.types.messages import Excerpt

_MOST_LINES = 3


class RecallBadge(Static):
    @dataclass
    class Opened(Message):
        memory_ids: Sequence[str]

    def __init__(self) -> None:
        super().__init__()
        self.show(())

    def show(self, excerpts: Sequence[Excerpt], *, discreet: bool = False) -> None:
        self.memory_ids = [excerpt.memory.id for excerpt in excerpts]
        shown = excerpts if len(excerpts) <= _MOST_LINES else excerpts[: _MOST_LINES - 1]
        lines = [f"↺ {_label(excerpt)}: {one_line(excerpt.text, 200)}" for excerpt in shown]
        if discreet:
            lines = ["↺ Ctrl+T shows what this is about"]
        elif len(shown) < len(excerpts):
            lines.append(f"↺ and {len(excerpts) - len(shown)} more · Ctrl+T shows them")
        self.update(Content(printable("\n".join(lines))))
        self.display = bool(excerpts)

    def open(self) -> None:
        self.post_message(self.Opened(self.memory_ids))

    def on_click(self) -> None:
        if not self.screen.get_selected_text():
            self.open()


def _label(excerpt: Excerpt) -> str:
    label = byline(excerpt.memory)
    return f"{label} (since changed)" if excerpt.annotation == "outdated" else label
