"""Reading a file that the user attaches to a message."""

from pathlib import Path

from psyche import pdf
from psyche.agent import files
from psyche.agent.tool import ToolError
from psyche.text import well_formed
from psyche.types.errors import InputError, UnreadableError
from psyche.types.messages import Attachment


def read_attachment(path: Path, name: str) -> Attachment:
    """`name` is the path as the user wrote it."""
    try:
        is_pdf = path.suffix.lower() == ".pdf" and path.is_file()
        text = pdf.read_text(path) if is_pdf else files.normalise(files.read_text(path))
    except (ToolError, UnreadableError, OSError) as error:
        reason = f"{error.strerror}." if isinstance(error, OSError) else error
        raise InputError(f"{well_formed(name)} cannot be attached: {reason}") from None
    return Attachment(well_formed(name), text)
