"""The log, which never holds conversation text."""

import logging
import traceback
from pathlib import Path

from psyche.types.errors import PsycheError

FORMAT = "%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"
_MAX_BYTES = 2_000_000

_logger = logging.getLogger("psyche")
_logger.addHandler(logging.NullHandler())
logging.raiseExceptions = False  # On a full disk, each line that cannot be logged would print a traceback.


def start(path: Path) -> logging.Handler:
    """Starts logging to a file. The file is rotated only now, because running workers hold it open."""
    if path.exists() and path.stat().st_size > _MAX_BYTES:
        path.replace(path.with_suffix(".old.log"))
    path.touch(0o600)
    handler = logging.FileHandler(path, encoding="utf-8")
    handler.setFormatter(logging.Formatter(FORMAT))
    _logger.addHandler(handler)
    _logger.setLevel(logging.INFO)
    return handler


def stop(handler: logging.Handler) -> None:
    _logger.removeHandler(handler)
    handler.close()


def explain(error: BaseException) -> str:
    """Logs a failure and returns what to tell the user.

    An unexpected exception's message can quote what was being processed, so only its type and
    stack are kept.
    """
    if isinstance(error, PsycheError):
        _logger.warning("%s", error)
        return " ".join([str(error), *getattr(error, "__notes__", ())])
    name = type(error).__name__
    _logger.error("%s\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
    return f"Psyche met an unexpected {name}. The log has the details; `psyche doctor` says where it is."
