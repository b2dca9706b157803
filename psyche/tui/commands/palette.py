"""The slash commands in the palette (Ctrl+P)."""

from functools import partial
from typing import TYPE_CHECKING, cast

from textual.command import SimpleCommand, SimpleProvider
from textual.screen import Screen
from textual.style import Style

from psyche.tui.commands.table import COMMANDS

if TYPE_CHECKING:
    from psyche.tui.chat import ChatScreen


class SlashCommands(SimpleProvider):
    def __init__(self, screen: Screen[object], match_style: Style | None = None) -> None:
        chat = cast("ChatScreen", screen)
        entries = [SimpleCommand(f"/{c.name}", partial(chat.run_command, c), c.summary) for c in COMMANDS]
        super().__init__(screen, [*entries])
        self(screen, match_style)
