"""Colour carries meaning: `primary` is the user, `secondary` a thought or memory, `accent` a dream."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

THEMES = {
    "dark": Theme(
        name="psyche-dark",
        primary="#7fb7e6",
        secondary="#7fc8b6",
        accent="#c3a6f2",
        warning="#e6c07b",
        error="#ef8f8f",
        success="#a3cf8c",
        foreground="#dcdde3",
        background="#16171d",
        surface="#1e2029",
        panel="#2a2d3a",
    ),
    "light": Theme(
        name="psyche-light",
        primary="#21609b",
        secondary="#1b7563",
        accent="#7345b8",
        warning="#8f6200",
        error="#b3312f",
        success="#3d7a24",
        foreground="#24262e",
        background="#fbfaf7",
        surface="#f0eee8",
        panel="#dedbd2",
        dark=False,
    ),
}


def ansi_colours(theme: Theme) -> TerminalTheme:
    """Maps the ANSI colours, in which Markdown and code are drawn, to the theme's colours."""
    grey = Color.parse(theme.foreground or "").blend(Color.parse(theme.background or ""), 0.4).hex
    names = (
        grey,
        theme.error,
        theme.success,
        theme.warning,
        theme.primary,
        theme.accent,
        theme.secondary,
        grey,
    )
    background, foreground, *colours = (
        Color.parse(name or "").rgb for name in (theme.background, theme.foreground, *names)
    )
    return TerminalTheme(background, foreground, colours)
