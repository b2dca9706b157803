"""The application: the terminal, the theme, and the keys that work on every screen."""

import asyncio
import gc
from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual._styles_cache import StylesCache
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from psyche import log
from psyche.clients.client import Client
from psyche.tui.chat import ChatScreen
from psyche.tui.launch import Launch, Restart
from psyche.tui.terminal.driver import Driver
from psyche.tui.terminal.themes import THEMES, ansi_colours
from psyche.types.errors import PsycheError

# Textual caches `get_inner_outer` by instance, which keeps the drawn text of 1,024 widgets in memory after
# they have gone.
StylesCache.get_inner_outer = staticmethod(partial(StylesCache.get_inner_outer, None))  # type: ignore[assignment]


class PsycheApp(App[Restart]):
    TITLE = "Psyche"
    CSS_PATH: ClassVar = ["chat.tcss", "dialogs.tcss"]
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "escape", show=False, priority=True)]

    def __init__(self, client: Client, launch: Launch) -> None:
        super().__init__(driver_class=Driver)
        self.chat = ChatScreen(client, launch)
        self._failure: str | None = None
        for theme in THEMES.values():
            self.register_theme(theme)
        self.ansi_theme_dark = ansi_colours(THEMES["dark"])
        self.ansi_theme_light = ansi_colours(THEMES["light"])
        self.theme = THEMES[launch.settings.screen.theme].name

    def get_default_screen(self) -> Screen[None]:
        return self.chat

    def on_ready(self) -> None:
        if isinstance(self._driver, Driver):
            self._driver.ready_for_input.set()
        # Without the freeze, each full collection walks every imported module and stalls the screen.
        gc.freeze()
        gc.set_threshold(10_000, 2, 2)  # Closed screens are cycles, which only a full collection frees.

    async def run_until_quit(self) -> Restart | None:
        """Runs the app. The terminal is put back as it was even if this task is cancelled."""
        running = asyncio.create_task(self.run_async())
        try:
            await asyncio.shield(running)
        except asyncio.CancelledError:
            self.exit()
            await running
            raise
        if self._failure:
            raise PsycheError(self._failure)
        return self.return_value

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Turns off the priority Ctrl+C binding in the chat, which must take its keys in order."""
        if action == "quit":  # Textual's Ctrl+Q would throw away the draft without asking.
            return False
        return action != "escape" or self.screen is not self.chat

    async def action_escape(self) -> None:
        """In a dialog, Ctrl+C does what Esc does, and also stops a reply that is running underneath."""
        self.chat.stop()
        self.simulate_key("escape")

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Change the colours for now", self.action_change_theme)

    def _fatal_error(self) -> None:
        """Replaces Textual's crash report, which prints local variables and so the conversation."""
        assert self._exception is not None
        self._failure = log.explain(self._exception)
        self.panic(Text())
