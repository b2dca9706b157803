"""Starts llama.cpp, captures its log, and loads the functions that its bindings leave out."""

from __future__ import annotations  # llama_cpp defines some of its types only for type checkers.

import ctypes
import re
import sys
from collections import deque
from typing import Any

from llama_cpp import _ggml
from llama_cpp import llama_cpp as c

_LOG_WARNING, _LOG_ERROR = 3, 4

log_messages: deque[tuple[int, str]] = deque(maxlen=10_000)


@c.llama_log_callback  # type: ignore[untyped-decorator]
def _on_log(level: int, text: bytes, _: object) -> None:
    message = text.decode(errors="replace")
    log_messages.append((level, message))
    # Only warnings are printed, since errors become exceptions. The skipped warning follows every abort.
    if level == _LOG_WARNING and "removing memory module entries" not in message:
        sys.stderr.write(message)


c.llama_log_set(_on_log, ctypes.c_void_p())
c.llama_backend_init()


def first_error() -> str:
    """The first error that llama.cpp logged, which is the most specific."""
    errors = (text for level, text in log_messages if level == _LOG_ERROR)
    return re.sub(r"^\w+: (error loading model: )?", "", next(errors, "no reason given")).strip()


def ggml_function(name: str, result: type | None, *parameters: type) -> Any:
    function = _ggml.libggml[name]
    function.restype, function.argtypes = result, parameters
    return function
