"""The user's own editor: for writing the draft, and for opening a document."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

from textual.app import App

from psyche import scratch
from psyche.types.errors import InputError

_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "hx", "kak", "joe", "gedit"}
"""The editors that understand +N. Others would take it for a file's name."""


def edit(app: App[object], draft: str, private_folder: Path) -> str:
    """Returns the edited draft."""
    with scratch.folder_in(private_folder) as folder:
        path = folder / "message.md"
        path.write_text(draft, encoding="utf-8")
        open_file(app, path, if_failed=", so the draft is unchanged")
        return path.read_text(encoding="utf-8-sig", errors="replace").removesuffix("\n")


def open_file(app: App[object], path: Path, line: int | None = None, if_failed: str = "") -> None:
    """This blocks until the editor ends, which needs the terminal to itself."""
    command = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    try:
        program, *arguments = shlex.split(command)
        if line and Path(program).name in _TAKE_A_LINE:
            arguments.append(f"+{line}")
        # Nothing may raise inside suspend(), or Textual would not take the terminal back.
        with app.suspend():
            failure = _run([program, *arguments, str(path)])
    except ValueError as error:
        failure = str(error)
    if failure:
        raise InputError(f"The editor `{command}` failed ({failure}){if_failed}. Check $EDITOR.")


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
