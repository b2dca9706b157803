"""Installs llama-cpp-python: its makers' wheel if one works on this machine, and otherwise from source."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from psyche.elpis.models.gpu import LLAMA_REQUIREMENT, Gpu, find_toolkit, toolkit_path
from scripts.install.environment import Environment, say

MAKERS_WHEELS = "https://abetlen.github.io/llama-cpp-python/whl"

_CUDA_LIBRARIES = ("libcudart.so.*", "libcublas.so.*", "libcublasLt.so.*")


@dataclass(frozen=True)
class Wheel:
    variant: str
    """The name of its index, under the makers' address."""
    runtime: tuple[str, ...] = ()
    """NVIDIA's packages of the libraries that the wheel leaves out. With them, a driver is enough."""


_CUDA_13 = Wheel("cu130", ("nvidia-cuda-runtime>=13,<14", "nvidia-cublas>=13,<14"))
_CUDA_12 = Wheel("cu124", ("nvidia-cuda-runtime-cu12>=12.4", "nvidia-cublas-cu12>=12.4"))


def install(environment: Environment, gpu: Gpu | None, wheels: str, flags: str) -> None:
    """`wheels` is the address of the indexes, or empty to compile. With `flags` it compiles too."""
    if flags:
        if _compile(environment, flags, on_gpu=False):
            return
        say(f"That build failed (see {environment.log}). The model will run on the CPU for now.")
    elif gpu:
        if _install_for(gpu, environment, wheels):
            return
        say(f"No build for your {gpu.name} worked (see {environment.log}), so the model will run on the CPU.")
        say("`psyche doctor` will say what to install.")
    if not (
        _try_wheel(environment, wheels, Wheel("cpu"), on_gpu=False) or _compile(environment, "", on_gpu=False)
    ):
        if not _has_compiler():
            sys.exit(
                "Building llama.cpp needs a C++ compiler. Install build-essential (Debian, Ubuntu) or "
                "gcc-c++ (Fedora), or run `xcode-select --install` (macOS)."
            )
        environment.give_up()


def works(environment: Environment, *, on_gpu: bool) -> bool:
    """Whether the pinned version is installed and loads, and with `on_gpu` whether it sees a card."""
    probe = (
        "import llama_cpp; llama_cpp.llama_backend_init(); "
        f"assert llama_cpp.__version__ == {LLAMA_REQUIREMENT.partition('==')[2]!r}, 'another version'"
    )
    sees_gpu = "; assert llama_cpp.llama_supports_gpu_offload(), 'no GPU is seen'"
    return environment.python("-c", probe + sees_gpu if on_gpu else probe)


def wheels_for(gpu: Gpu) -> list[Wheel]:
    """The wheels that may suit a card, best first. The limits are NVIDIA's, and the wheels' own."""
    if gpu.maker == "apple":
        return [Wheel("metal")]
    if gpu.maker == "amd":
        has_rocm = shutil.which("hipcc", path=toolkit_path())  # Its wheel leaves out ROCm's own libraries.
        return [Wheel("rocm72"), Wheel("vulkan")] if has_rocm else [Wheel("vulkan")]
    if gpu.driver >= 580 and gpu.capability >= 7.5:
        return [_CUDA_13, Wheel("vulkan")]
    return [_CUDA_12, Wheel("vulkan")] if gpu.driver >= 525 and gpu.capability >= 6 else [Wheel("vulkan")]


def _install_for(gpu: Gpu, environment: Environment, wheels: str) -> bool:
    if any(_try_wheel(environment, wheels, wheel, on_gpu=True) for wheel in wheels_for(gpu)):
        return True
    toolkit = find_toolkit(gpu)
    return toolkit is not None and _compile(environment, toolkit.flag, on_gpu=True)


def _try_wheel(environment: Environment, wheels: str, wheel: Wheel, *, on_gpu: bool) -> bool:
    if not wheels:
        return False
    say(f"Fetching llama.cpp ready-made ({wheel.variant})")
    index = f"{wheels.rstrip('/')}/{wheel.variant}"
    only_there = ("--no-deps", "--only-binary", ":all:", "--index-url", index, "--retries", "1")
    if not environment.install("--force-reinstall", *only_there, LLAMA_REQUIREMENT):
        say("It could not be fetched")
        return False
    if environment.install(LLAMA_REQUIREMENT, *wheel.runtime):  # Its dependencies, from the usual index.
        if wheel.runtime:
            _link_cuda_libraries(environment.packages)
        if works(environment, on_gpu=on_gpu):
            return True
    say(f"It does not {'see your GPU' if on_gpu else 'load on this machine'}")
    return False


def _link_cuda_libraries(packages: Path) -> None:
    """llama.cpp's libraries look for others in their own folder."""
    for pattern in _CUDA_LIBRARIES:
        for library in packages.glob(f"nvidia/*/lib/{pattern}"):
            link = packages / "llama_cpp" / "lib" / library.name
            link.unlink(missing_ok=True)
            link.symlink_to(os.path.relpath(library, link.parent))


def _compile(environment: Environment, flags: str, *, on_gpu: bool) -> bool:
    if not _has_compiler():
        return False
    target, minutes = (f"with {flags}", "5 to 40") if flags else ("for the CPU", "2 to 10")
    say(f"Building llama.cpp {target} ({minutes} minutes, only this once)")
    trimming = Path(__file__).with_name("only_the_library.cmake")
    # pip's cache would hand back a wheel that was built with other flags.
    options = ["--force-reinstall", "--no-deps", "--no-cache-dir"]
    # CMAKE_ARGS is split as a shell would split it.
    trimmed = shlex.join(["-DLLAVA_BUILD=OFF", f"-DCMAKE_PROJECT_llama.cpp_INCLUDE={trimming}"])
    variables = {"CMAKE_ARGS": f"{trimmed} {flags}", "PATH": toolkit_path()}
    return (
        environment.install(*options, LLAMA_REQUIREMENT, variables=variables)
        and environment.install(LLAMA_REQUIREMENT)
        and works(environment, on_gpu=on_gpu)
    )


def _has_compiler() -> bool:
    return shutil.which((os.environ.get("CXX") or "c++").split()[0]) is not None
