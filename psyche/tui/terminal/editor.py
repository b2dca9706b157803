"""Writing the draft in the user's own editor."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

from textual.app import App

from psyche import scratch
from psyche.types.errors import InputError


def edit(app: App[object], draft: str, private_folder: Path) -> str:
    """Returns the edited draft. This blocks until the editor ends, which needs the terminal to itself."""
    command = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    with scratch.folder_in(private_folder) as folder:
        path = folder / "message.md"
        path.write_text(draft, encoding="utf-8")
        try:
            arguments = [*shlex.split(command), str(path)]
            # Nothing may raise inside suspend(), or Textual would not take the terminal back.
            with app.suspend():
                failure = _run(arguments)
        except ValueError as error:
            failure = str(error)
        if failure:
            raise InputError(
                f"The editor `{command}` failed ({failure}), so the draft is unchanged. Check $EDITOR."
            )
        return path.read_text(encoding="utf-8-sig", errors="replace").removesuffix("\n")


def _run(arguments: list[str]) -> str:
    """Runs the editor, and returns what went wrong, or an empty string."""
    # Ctrl+C is meant for the editor, so the signal must not reach the event loop.
    wakeup = signal.set_wakeup_fd(-1)
    try:
        code = subprocess.run(arguments).returncode
        return f"exit code {code}" if code else ""
    except OSError as error:
        return str(error.strerror)
    finally:
        signal.set_wakeup_fd(wakeup)
