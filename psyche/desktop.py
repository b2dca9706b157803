"""The desktop: its notifications, and its viewer for PDFs."""

import asyncio
import html
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from psyche.text import printable
from psyche.types.errors import InputError

_APPLESCRIPT = ("on run argv", 'display notification (item 1 of argv) with title "Psyche"', "end run")
_SECONDS = 5


async def notify(text: str) -> None:
    """Does nothing where there is no desktop. The text is always an argument, and never part of a script."""
    if sys.platform == "darwin":
        command = [
            "osascript",
            *(part for line in _APPLESCRIPT for part in ("-e", line)),
            "--",
            printable(text),
        ]
    else:  # A notification's body is read as markup.
        command = [
            "notify-send",
            "--app-name=Psyche",
            "--",
            "Psyche",
            html.escape(printable(text), quote=False),
        ]
    with suppress(OSError):
        quiet = asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(*command, stdin=quiet, stdout=quiet, stderr=quiet)
        try:
            await asyncio.wait_for(process.wait(), _SECONDS)
        except TimeoutError:
            process.kill()


def show_file(path: Path) -> None:
    """Opens a file in the desktop's viewer, which outlives Psyche. The path must be absolute."""
    program, quiet = "open" if sys.platform == "darwin" else "xdg-open", subprocess.DEVNULL
    try:
        subprocess.Popen([program, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    except OSError:
        raise InputError(f"There is no {program} to show it with. Open {path} yourself.") from None
