"""Writing the draft in the user's own editor."""

import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from textual.app import App

from psyche.types.errors import InputError


def edit(app: App[object], draft: str, private: Path) -> str:
    """Blocks until the editor ends, because it needs the terminal to itself."""
    command = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    with tempfile.TemporaryDirectory(dir=private) as folder:
        path = Path(folder) / "message.md"
        path.write_text(draft, encoding="utf-8")
        try:
            arguments = [*shlex.split(command), str(path)]
            # Nothing may raise inside suspend(), which would then leave the terminal as it is.
            with app.suspend():
                outcome = _run(arguments)
        except ValueError as error:
            outcome = str(error)
        if outcome:
            raise InputError(
                f"The editor `{command}` failed ({outcome}), so the draft is unchanged. Check $EDITOR."
            )
        return path.read_text(encoding="utf-8-sig", errors="replace").removesuffix("\n")


def _run(arguments: list[str]) -> str:
    """Returns what went wrong. Ctrl+C is for the editor, so it must not reach the event loop."""
    wakeup = signal.set_wakeup_fd(-1)
    try:
        code = subprocess.run(arguments).returncode
        return f"exit code {code}" if code else ""
    except OSError as error:
        return str(error.strerror)
    finally:
        signal.set_wakeup_fd(wakeup)
