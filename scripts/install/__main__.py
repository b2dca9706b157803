"""The installer's steps, in order."""

import os
import platform
import subprocess
import sys
from pathlib import Path

from psyche.elpis.models.gpu import find_gpu
from scripts.install import llama
from scripts.install.environment import Environment, say
from scripts.install.support import why_unsupported

CPU_TORCH = "torch==2.13.0+cpu"
PYTORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def main() -> None:
    if reason := why_unsupported(sys.version_info[:2], platform.mac_ver()[0], platform.machine()):
        sys.exit(reason)
    environment = Environment(Path(".venv").absolute())
    if not environment.has("pip"):
        say("Creating .venv (a few seconds)")
        if subprocess.run([sys.executable, "-m", "venv", environment.folder], check=False).returncode:
            sys.exit(
                "Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv."
            )
    if not llama.works(environment, on_gpu=False):
        wheels = os.environ.get("LLAMA_WHEELS", llama.MAKERS_WHEELS)
        llama.install(environment, find_gpu(), wheels, os.environ.get("CMAKE_ARGS", ""))
    if platform.system() == "Linux" and not environment.has("torch"):
        _install_cpu_torch(environment)
    say("Installing Psyche and its libraries (1 to 3 minutes)")
    if not environment.install("--editable", "."):
        environment.give_up()
    # pip compiles every package but an editable one. Without this, the first start would be slower.
    environment.python("-m", "compileall", "-q", "psyche")
    say("Ready. From now on .venv/bin/psyche starts it too.")


def _install_cpu_torch(environment: Environment) -> None:
    """Installs CPU-only torch, which is all the small embedder needs. Linux's default brings 3 GB of CUDA."""
    say("Installing the CPU build of PyTorch (200 MB, about a minute)")
    if not (
        environment.install(CPU_TORCH)
        or environment.install("--index-url", PYTORCH_INDEX, "--retries", "1", CPU_TORCH)
    ):
        say("That build is not available here, so the next step takes the default one (about 3 GB)")


if __name__ == "__main__":
    main()
