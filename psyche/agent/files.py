"""Reading and replacing text files."""

import os
import secrets
import shutil
import stat
from pathlib import Path

from psyche.agent.tool import ToolError

MAX_FILE_BYTES = 10_000_000
BYTE_ORDER_MARK = "\ufeff"


def read_text(path: Path) -> str:
    """A file's text exactly as it is on disk, with its line ends and any byte order mark."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise ToolError(f"{path.name or path} is a folder, not a file.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{path.name} is not a regular file.")
    if status.st_size > MAX_FILE_BYTES:
        raise ToolError(f"{path.name} is over {MAX_FILE_BYTES // 10**6} MB. Take a part of it instead.")
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ToolError(f"{path.name} is not UTF-8 text. If it is text, save it as UTF-8.")
    return text


def normalise(text: str) -> str:
    """Text as the model reads and writes it: with LF line ends and no byte order mark."""
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")


def replace_text(path: Path, text: str) -> None:
    """Writes a file atomically, so that it holds either the old text or the new. Its mode is kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".psyche-{secrets.token_hex(6)}")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
