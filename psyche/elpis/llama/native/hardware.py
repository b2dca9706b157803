"""The devices that this build of llama.cpp can use, and the memory that a model would need."""

from __future__ import annotations  # llama_cpp defines some of its types only for type checkers.

import ctypes
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import llama_cpp
from llama_cpp import llama_cpp as c

from psyche.elpis.llama.gpu_fit import Footprint
from psyche.elpis.llama.native.context import LlamaContext
from psyche.elpis.llama.native.library import ggml_function, log_messages
from psyche.elpis.llama.native.model import Model
from psyche.elpis.llama.requests import Build, Card
from psyche.elpis.models import split_files

_DEVICE_GPU, _DEVICE_INTEGRATED_GPU = 1, 2


def describe_build() -> Build:
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    found: dict[int, list[Card]] = {_DEVICE_GPU: [], _DEVICE_INTEGRATED_GPU: []}
    for number in range(ggml_function("ggml_backend_dev_count", size)()):
        device = ggml_function("ggml_backend_dev_get", pointer, size)(number)
        kind = ggml_function("ggml_backend_dev_type", ctypes.c_int, pointer)(device)
        name = ggml_function("ggml_backend_dev_description", ctypes.c_char_p, pointer)(device)
        free, total = size(), size()
        memory = ggml_function("ggml_backend_dev_memory", None, pointer, pointer, pointer)
        memory(device, ctypes.byref(free), ctypes.byref(total))
        found.setdefault(kind, []).append(
            Card(name.decode(), free.value, total.value, integrated=kind != _DEVICE_GPU)
        )
    # llama.cpp itself uses an integrated GPU only if there is no other.
    cards = found[_DEVICE_GPU] or found[_DEVICE_INTEGRATED_GPU]
    return Build(llama_cpp.__version__, c.llama_print_system_info().decode().strip(" |"), tuple(cards))


class _GgufOptions(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))


def measure_footprints(path: Path, windows: Iterable[int], *, on_gpu: bool) -> dict[int, Footprint]:
    """Sizes a model and a context of each window, without allocating any. Windows are cut to the model's."""
    with closing(Model(path, gpu_layers=0, dry_run=True)) as model:
        tensors = {
            name: size for part in split_files.parts(path) for name, size in _tensor_sizes(part).items()
        }
        possible = {min(window, model.trained_window) for window in windows}
        return {window: Footprint(tensors, *_context_sizes(model, window, on_gpu)) for window in possible}


def _context_sizes(model: Model, window: int, on_gpu: bool) -> tuple[int, int]:
    """The bytes of cache and of scratch. The C API has no call for them, so they are read from the log."""
    LlamaContext(model, window, threads=1, as_on_gpu=on_gpu).close()
    log_text = "".join(text for _, text in log_messages)
    cache = sum(map(float, re.findall(r": size = +([\d.]+) MiB", log_text)))
    scratch = max(map(float, re.findall(r"compute buffer size = +([\d.]+) MiB", log_text)), default=0)
    return int(cache * 2**20), int(scratch * 2**20)


def _tensor_sizes(path: Path) -> dict[str, int]:
    pointer, index = ctypes.c_void_p, ctypes.c_int64
    read = ggml_function("gguf_init_from_file", pointer, ctypes.c_char_p, _GgufOptions)
    name = ggml_function("gguf_get_tensor_name", ctypes.c_char_p, pointer, index)
    size = ggml_function("gguf_get_tensor_size", ctypes.c_size_t, pointer, index)
    file = read(bytes(path), _GgufOptions(no_alloc=True))
    count = ggml_function("gguf_get_n_tensors", index, pointer)(file)
    tensors = {name(file, n).decode(): size(file, n) for n in range(count)}
    ggml_function("gguf_free", None, pointer)(file)
    return tensors
