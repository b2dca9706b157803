"""The message that `psyche ask` is given: its words, its files and standard input."""

import fcntl
import os
import struct
import sys
import termios
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from psyche.agent.attachments import read_attachment
from psyche.cli import console
from psyche.types.errors import InputError
from psyche.types.messages import MAX_MESSAGE_CHARACTERS, Attachment

_STANDARD_INPUT = "-"


def read_message(words: Sequence[str], files: Sequence[Path]) -> tuple[str, list[Attachment]]:
    """A last `-` stands for standard input, which is the message if it is alone and otherwise attached."""
    attachments = [read_attachment(path, str(path)) for path in dict.fromkeys(files)]
    # The shell makes `--file *.md` into one attachment and some more words.
    if files and (stray := [word for word in filter(os.path.isfile, words) if Path(word) not in files]):
        console.inform(f"Not attached: {', '.join(stray)}. Put --file before each file.")
    if not reads_input(words):
        return " ".join(words), attachments
    piped = _read_input()
    if len(words) == 1:
        return piped, attachments
    if not piped.strip():
        raise InputError("Standard input is empty, so there is nothing to attach. Check what is piped in.")
    _take_answers_from_the_terminal()
    return " ".join(words[:-1]), [*attachments, Attachment("standard input", piped)]


def reads_input(words: Sequence[str]) -> bool:
    return words[-1] == _STANDARD_INPUT


def input_is_waiting() -> bool:
    """Reads nothing, since the input may belong to a loop that the command is in."""
    with suppress(OSError, ValueError):
        if sys.stdin and not sys.stdin.isatty():
            (waiting,) = struct.unpack("i", fcntl.ioctl(sys.stdin, termios.FIONREAD, bytes(4)))
            return bool(waiting)
    return False


def _take_answers_from_the_terminal() -> None:
    """The pipe is used up, so the terminal takes its place, for any tool that needs approval."""
    if sys.stderr.isatty():
        with suppress(OSError), Path("/dev/tty").open("rb") as terminal:
            os.dup2(terminal.fileno(), sys.stdin.fileno())


def _read_input() -> str:
    try:
        with console.standard_input() as source:
            return source.read(MAX_MESSAGE_CHARACTERS + 2).removesuffix("\n")
    except UnicodeDecodeError:
        raise InputError("Standard input is not UTF-8 text. Convert it to UTF-8 and send it again.") from None
