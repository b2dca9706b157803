"""Package indexes on loopback, laid out as those of llama-cpp-python's makers, with stand-ins for it."""

import io
import os
import subprocess
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from psyche.elpis.models.gpu import LLAMA_REQUIREMENT

VERSION = LLAMA_REQUIREMENT.partition("==")[2]

_BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
_BACKEND = """
import os, shutil, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    assert {fails_with!r} not in os.environ["CMAKE_ARGS"]
    with zipfile.ZipFile(shutil.copy({wheel!r}, folder), "a") as wheel:
        wheel.writestr("llama_cpp/variant", os.environ["CMAKE_ARGS"])
    return {wheel!r}
"""


class Index:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url

    def publish_wheel(self, variant, *, loads=True, sees_gpu=False):
        files = {"llama_cpp/__init__.py": _module(f"assert {loads}", sees_gpu), "llama_cpp/variant": variant}
        self._wheel(variant, "llama_cpp_python", VERSION, files)

    def publish_cuda_wheel(self, variant):
        """Like the real one, its library needs NVIDIA's runtime, and looks for that beside itself."""
        runtime = self._compile("libcudart.so.12", "int runtime(void) { return 1; }")
        source = "int runtime(void); int cards(void) { return runtime(); }"
        library = self._compile("libllama.so", source, runtime, "-Wl,-rpath,$ORIGIN")
        loading = "import ctypes; library = ctypes.CDLL(__path__[0] + '/lib/libllama.so')"
        files = {
            "llama_cpp/__init__.py": _module(loading, "library.cards()"),
            "llama_cpp/lib/libllama.so": library.read_bytes(),
            "llama_cpp/variant": variant,
        }
        self._wheel(variant, "llama_cpp_python", VERSION, files)
        runtime_files = {f"nvidia/cuda_runtime/lib/{runtime.name}": runtime.read_bytes()}
        self._wheel("usual", "nvidia_cuda_runtime_cu12", "12.9", runtime_files)
        self._wheel("usual", "nvidia_cublas_cu12", "12.9", {})

    def publish_source(self, fails_with="never"):
        """Its build records `CMAKE_ARGS` as the variant."""
        module = {"llama_cpp/__init__.py": _module("", sees_gpu=False)}
        wheel = self._wheel("unlisted", "llama_cpp_python", VERSION, module)
        files = {
            "pyproject.toml": _BUILD_SYSTEM.encode(),
            "backend.py": _BACKEND.format(fails_with=fails_with, wheel=wheel.name).encode(),
            wheel.name: wheel.read_bytes(),
        }
        with tarfile.open(self._place("usual", f"llama_cpp_python-{VERSION}.tar.gz"), "w:gz") as archive:
            for name, data in files.items():
                member = tarfile.TarInfo(f"llama_cpp_python-{VERSION}/{name}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))

    def _wheel(self, index, name, version, files):
        about = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }
        files = files | {f"{name}-{version}.dist-info/{part}": text for part, text in about.items()}
        path = self._place(index, f"{name}-{version}-py3-none-any.whl")
        with zipfile.ZipFile(path, "w") as wheel:
            for member, data in files.items():
                wheel.writestr(member, data)
        return path

    def _place(self, index, file):
        folder = self.folder / index / file.partition("-")[0].replace("_", "-")
        folder.mkdir(parents=True, exist_ok=True)
        return folder / file

    def _compile(self, name, source, *options):
        path = self.folder / name
        command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", "-o", path, "-x", "c", "-", "-x", "none"]
        subprocess.run([*command, *options], input=source, text=True, check=True)
        return path


def _module(loading, sees_gpu):
    return (
        f"{loading}\n__version__ = {VERSION!r}\n"
        f"def llama_backend_init(): ...\ndef llama_supports_gpu_offload(): return {sees_gpu}\n"
    )


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_): ...


@contextmanager
def serving(folder: Path, monkeypatch):
    """pip's usual index is on this server too, so that nothing else is asked."""
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        settings = {"CONFIG_FILE": os.devnull, "INDEX_URL": f"{url}/usual", "NO_CACHE_DIR": "1"}
        for name, value in (settings | {"DISABLE_PIP_VERSION_CHECK": "1"}).items():
            monkeypatch.setenv(f"PIP_{name}", value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            yield Index(folder, url)
        finally:
            server.shutdown()
