"""The commands that the draft could become."""

from textual.content import Content
from textual.widgets import Static

from psyche.tui.commands import Command, starting_with


class Suggestions(Static):
    def __init__(self) -> None:
        super().__init__()
        self._commands: list[Command] = []
        self._draft = ""
        self._cursor = 0

    @property
    def chosen(self) -> Command | None:
        return self._commands[self._cursor] if self._commands else None

    def offer(self, draft: str) -> None:
        if draft != self._draft:
            self._draft, self._commands, self._cursor = draft, starting_with(draft), 0
            self._draw()

    def move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self._commands)
        self._draw()

    def _draw(self) -> None:
        self.display = bool(self._commands)
        lines = [
            Content.assemble(
                (
                    f"{'›' if command is self.chosen else ' '} {command.usage:<20}",
                    "bold" * (command is self.chosen),
                ),
                (command.summary, "$text-muted"),
            )
            for command in self._commands
        ]
        self.update(Content("\n").join(lines))
