"""Copying, wherever the terminal is."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress

from textual.app import App

_TIMEOUT_SECONDS = 3


async def copy(app: App[object], text: str) -> None:
    """Copies by OSC 52, which crosses SSH, and by any local clipboard program.

    Both are needed, because tmux drops OSC 52 by default and some terminals lack it.
    """
    app.copy_to_clipboard(text)
    commands = [["tmux", "load-buffer", "-w", "-"]] if "TMUX" in os.environ else []
    if "SSH_CONNECTION" not in os.environ:
        if sys.platform == "darwin":
            commands.append(["pbcopy"])
        elif "WAYLAND_DISPLAY" in os.environ:
            commands.append(["wl-copy"])
        elif "DISPLAY" in os.environ:
            commands.append(["xclip", "-selection", "clipboard"])
    for command in commands:
        await asyncio.to_thread(_pipe, text, command)


def _pipe(text: str, command: list[str]) -> None:
    devnull = subprocess.DEVNULL
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, input=text.encode(), stdout=devnull, stderr=devnull, timeout=_TIMEOUT_SECONDS)
