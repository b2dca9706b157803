"""The slash commands in the palette (Ctrl+P)."""

from dataclasses import dataclass
from functools import partial

from textual.command import SimpleCommand, SimpleProvider
from textual.message import Message
from textual.screen import Screen
from textual.style import Style

from psyche.tui.commands.table import COMMANDS, Command


class SlashCommands(SimpleProvider):
    @dataclass
    class Chosen(Message):
        """Posted to the screen that the palette was opened over."""

        command: Command

    def __init__(self, screen: Screen[object], match_style: Style | None = None) -> None:
        def choose(command: Command) -> None:
            screen.post_message(self.Chosen(command))

        entries = [
            SimpleCommand(f"/{command.name}", partial(choose, command), command.summary)
            for command in COMMANDS
        ]
        super().__init__(screen, [*entries])
        self(screen, match_style)  # A SimpleProvider finishes its set-up only when it is called.
