"""Sets up .venv for `make`. It runs before anything is installed, so it needs only the standard library."""

import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from psyche.elpis.models.gpu import LLAMA_REQUIREMENT, Gpu, find_gpu, find_toolkit, toolkit_path

VENV = Path(".venv")
PYTHON = str(VENV / "bin" / "python")
LOG = VENV / "install.log"

CPU_TORCH = "torch==2.13.0+cpu"
PYTORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def main() -> None:
    if not _has("pip"):
        _say("Creating .venv (a few seconds)")
        if subprocess.run([sys.executable, "-m", "venv", VENV], check=False).returncode:
            sys.exit(
                "Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv."
            )
    if not _has("llama_cpp"):
        _build_llama(find_gpu())
    if platform.system() == "Linux" and not _has("torch"):
        _install_cpu_torch()
    _say("Installing Psyche and its libraries (1 to 3 minutes)")
    _require(_pip(["--editable", "."]))
    _say("Ready. From now on .venv/bin/psyche starts it too.")


def _build_llama(gpu: Gpu | None) -> None:
    if not shutil.which(os.environ.get("CXX", "c++").split()[0]):
        sys.exit(
            "Building llama.cpp needs a C++ compiler. Install build-essential (Debian, Ubuntu) or gcc-c++ "
            "(Fedora), or run `xcode-select --install` (macOS)."
        )
    # A toolkit is used only if there is a card: a CUDA build will not even load without the card's driver.
    toolkit = find_toolkit(gpu) if gpu else None
    flags = os.environ.get("CMAKE_ARGS") or (toolkit.flag if toolkit else "")
    if gpu and not flags:
        _say(f"Found your {gpu.name}, but no toolkit for it. `psyche doctor` will say what to install.")
    target = f"with {flags}" if flags else "for the CPU"
    _say(f"Building llama.cpp {target} ({'5 to 40' if flags else '3 to 15'} minutes, only this once)")
    # pip's cache would hand back a wheel that was built with other flags.
    fresh = ["--no-cache-dir"] if flags else []
    _require(_pip([*fresh, LLAMA_REQUIREMENT], {"CMAKE_ARGS": flags, "PATH": toolkit_path()}))


def _install_cpu_torch() -> None:
    """Installs CPU-only torch, which is all the small embedder needs. Linux's default brings 3 GB of CUDA."""
    _say("Installing the CPU build of PyTorch (200 MB, about a minute)")
    if not (_pip([CPU_TORCH]) or _pip(["--index-url", PYTORCH_INDEX, "--retries", "1", CPU_TORCH])):
        _say("That build is not available here, so the next step takes the default one (about 3 GB)")


def _has(module: str) -> bool:
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return Path(PYTHON).exists() and not subprocess.run([PYTHON, "-c", probe], check=False).returncode


def _pip(arguments: Sequence[str], environment: Mapping[str, str] = {}) -> bool:
    began = time.monotonic()
    command = [PYTHON, "-m", "pip", "install", *arguments]
    with (
        LOG.open("a") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **environment}) as pip,
    ):
        while pip.poll() is None:
            if sys.stderr.isatty():
                minutes, seconds = divmod(int(time.monotonic() - began), 60)
                print(f"    {minutes}:{seconds:02}", end="\r", file=sys.stderr)
            time.sleep(0.5)
    return pip.returncode == 0


def _require(succeeded: bool) -> None:
    if not succeeded:
        tail = "\n".join(LOG.read_text(errors="replace").splitlines()[-30:])
        sys.exit(
            f"{tail}\n\nThat step failed. The whole log is in {LOG}. Running make again resumes from here."
        )


def _say(text: str) -> None:
    print(f"==> {text}", file=sys.stderr)


if __name__ == "__main__":
    main()
