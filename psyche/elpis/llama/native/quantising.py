"""Makes a smaller GGUF file from a full-precision one."""

import ctypes
import os
from pathlib import Path

from llama_cpp import llama_cpp as c

from psyche.elpis.llama.native.library import first_error


def quantise(source: Path, target: Path, kind: str) -> None:
    """`kind` is one of llama.cpp's names, such as Q4_K_M."""
    parameters = c.llama_model_quantize_default_params()
    parameters.ftype = getattr(c, f"LLAMA_FTYPE_MOSTLY_{kind}")
    if c.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(parameters)):
        raise RuntimeError(first_error())
