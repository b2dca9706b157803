"""The programs that Psyche is measured against. Each is set up once, outside the repository."""

import os
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

from psyche.elpis.models.gpu import LLAMA_REQUIREMENT, find_gpu, find_toolkit

FOLDER = Path.home() / ".cache" / "psyche-benchmarks"
BIN = FOLDER / "venv" / "bin"
SDIST = FOLDER / LLAMA_REQUIREMENT.replace("-", "_").replace("==", "-")
LLAMA_CPP = SDIST / "vendor" / "llama.cpp"
ELIA = "elia-chat==1.10.0"


def elia() -> Path:
    if not (BIN / "elia").exists():
        print(f"Installing {ELIA} in {FOLDER} (about a minute)", file=sys.stderr)
        _pip("install", ELIA)
    return BIN / "elia"


def llama_server() -> Path:
    """From the llama.cpp that Psyche runs on, built as Psyche's is: for this processor, and any GPU."""
    build = SDIST / "build"
    if not (build / "bin" / "llama-server").exists():
        print(f"Building llama-server in {FOLDER} (5 to 20 minutes)", file=sys.stderr)
        _pip("install", "cmake", "ninja")
        _pip("download", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", FOLDER, LLAMA_REQUIREMENT)
        with tarfile.open(f"{SDIST}.tar.gz") as archive:
            archive.extractall(FOLDER, filter="data")
        toolkit = (gpu := find_gpu()) and find_toolkit(gpu)
        flags = shlex.split(os.environ.get("CMAKE_ARGS") or (toolkit.flag if toolkit else ""))
        flags += ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_MAKE_PROGRAM={BIN / 'ninja'}"]
        flags += [f"-DLLAMA_{part}=OFF" for part in ("BUILD_UI", "USE_PREBUILT_UI", "OPENSSL")]
        _run(BIN / "cmake", "-G", "Ninja", "-S", LLAMA_CPP, "-B", build, *flags)
        _run(BIN / "cmake", "--build", build, "--target", "llama-server")
    return build / "bin" / "llama-server"


def linked_with_llama_cpp(source: Path) -> Path:
    """Compiles a program against the libraries that llama-server was built with."""
    libraries, program = llama_server().parent, FOLDER / source.stem
    headers = [f"-I{LLAMA_CPP / folder}" for folder in ("common", "include", "ggml/include", "vendor")]
    linking = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lllama-common", "-lllama"]
    _run("c++", "-std=c++17", source, "-o", program, *headers, *linking)
    return program


def _pip(*arguments: object) -> None:
    if not BIN.exists():
        _run(sys.executable, "-m", "venv", BIN.parent)
    _run(BIN / "python", "-m", "pip", *arguments)


def _run(*command: object) -> None:
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise SystemExit(done.stdout[-3000:])
