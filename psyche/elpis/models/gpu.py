"""The machine's graphics card, found without llama.cpp, whose build may not know of it.

The installer uses this before anything is installed, so it needs only the standard library.
"""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

LLAMA_REQUIREMENT = "llama-cpp-python==0.3.38"

_AMD = "0x1002"


@dataclass(frozen=True)
class Gpu:
    name: str
    maker: Literal["nvidia", "amd", "apple"]
    memory: int
    driver: int = 0
    """The major version of an NVIDIA card's driver."""
    capability: float = 0
    """An NVIDIA card's compute capability."""


@dataclass(frozen=True)
class Toolkit:
    name: str
    compiler: str
    flag: str


_VULKAN = Toolkit("the Vulkan SDK (with SPIRV-Headers)", "glslc", "-DGGML_VULKAN=on")
_TOOLKITS = {
    "nvidia": (Toolkit("the CUDA toolkit", "nvcc", "-DGGML_CUDA=on"), _VULKAN),
    "amd": (Toolkit("ROCm (with hipBLAS)", "hipcc", "-DGGML_HIP=on"), _VULKAN),
    "apple": (Toolkit("Xcode's command line tools", "clang", "-DGGML_METAL=on"),),
}


def find_gpu() -> Gpu | None:
    return max([*_apple(), *_nvidia(), *_amd()], key=lambda gpu: gpu.memory, default=None)


def toolkit_path() -> str:
    """Returns PATH, plus the folders where toolkits install themselves without being added to it."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/local/cuda/bin", "/opt/rocm/bin"])


def find_toolkit(gpu: Gpu) -> Toolkit | None:
    path = toolkit_path()
    return next((kit for kit in _TOOLKITS[gpu.maker] if shutil.which(kit.compiler, path=path)), None)


def unused_gpu_advice(gpu: Gpu) -> str:
    found = find_toolkit(gpu)
    toolkit = found or _TOOLKITS[gpu.maker][0]
    return (
        f"This build of llama.cpp cannot use your {gpu.name}, so the model runs on the CPU. "
        f"To mend that, {'' if found else f'install {toolkit.name} and '}run:\n"
        f"CMAKE_ARGS={toolkit.flag} {shlex.quote(sys.executable)} -m pip install "
        f"--force-reinstall --no-cache-dir --no-deps {LLAMA_REQUIREMENT}"
    )


def _apple() -> list[Gpu]:
    if (platform.system(), platform.machine()) != ("Darwin", "arm64"):
        return []
    ram = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # Metal lets one program use about two thirds of the RAM.
    return [Gpu("Apple GPU", "apple", ram * 2 // 3)]


def _nvidia() -> list[Gpu]:
    fields = "name,memory.total,driver_version,compute_cap"
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=5, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    rows = [line.rsplit(", ", 3) for line in listing.splitlines() if line.count(", ") >= 3]
    return [
        Gpu(name, "nvidia", int(_number(mib)) * 2**20, int(_number(driver)), _number(capability))
        for name, mib, driver, capability in rows
    ]


def _number(field: str) -> float:
    """The number that a field such as "580.65.06" starts with. It is 0 for "[N/A]"."""
    found = re.match(r"\d+(\.\d+)?", field)
    return float(found[0]) if found else 0


def _amd() -> list[Gpu]:
    sizes = [
        int(total.read_text())
        for total in Path("/sys/class/drm").glob("card?/device/mem_info_vram_total")
        if total.with_name("vendor").read_text().strip() == _AMD
    ]
    # Integrated graphics reserve 2 GiB or less, and gain little over the CPU they share memory with.
    return [Gpu("AMD GPU", "amd", size) for size in sizes if size > 2 * 2**30]
