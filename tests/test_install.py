"""The installer's decisions, and the package that it installs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from psyche.elpis.models.gpu import Gpu, Toolkit
from scripts.install import llama
from scripts.install.environment import Environment
from scripts.install.support import why_unsupported
from tests.support import wheel_index

ROOT = Path(__file__).parents[1]
CARD = Gpu("RTX", "nvidia", 0, driver=550, capability=8.9)
CUDA = Toolkit("CUDA", "nvcc", "-DGGML_CUDA=on")


@pytest.fixture
def environment(tmp_path):
    """An empty environment that borrows this one's pip, which is quicker than installing another."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    environment = Environment(tmp_path / "venv")
    (environment.packages / "pip").symlink_to(next(Path(sys.prefix).glob("lib/python*/site-packages/pip")))
    return environment


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setattr(llama, "find_toolkit", lambda _: None)
    with wheel_index.serving(tmp_path / "index", monkeypatch) as index:
        yield index


def installed(environment):
    return (environment.packages / "llama_cpp" / "variant").read_text()


def test_without_a_gpu_the_makers_wheel_is_taken_and_nothing_is_compiled(environment, index, capsys):
    index.publish_wheel("cpu")
    assert not llama.works(environment, on_gpu=False)
    llama.install(environment, None, index.url, "")
    assert llama.works(environment, on_gpu=False)
    assert "Building" not in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="CUDA's wheels are for Linux")
def test_an_nvidia_driver_without_a_toolkit_gets_the_cuda_wheel_and_its_libraries(environment, index):
    index.publish_cuda_wheel("cu124")
    llama.install(environment, CARD, index.url, "")
    assert installed(environment) == "cu124"


def test_a_wheel_that_does_not_see_the_card_or_does_not_load_is_passed_over(environment, index, capsys):
    index.publish_wheel("vulkan", sees_gpu=False)
    index.publish_wheel("cpu", loads=False)
    index.publish_source()
    llama.install(environment, CARD, index.url, "")
    said = capsys.readouterr().err
    assert all(words in said for words in ("could not be fetched", "not see your GPU", "does not load"))
    assert "-DLLAVA_BUILD=OFF" in installed(environment)


@pytest.mark.parametrize("flags", ["", "-DGGML_CUDA=on"])
def test_a_gpu_build_that_fails_says_so_and_builds_for_the_cpu(
    environment, index, monkeypatch, capsys, flags
):
    monkeypatch.setattr(llama, "find_toolkit", lambda _: CUDA)
    index.publish_source(fails_with="GGML_CUDA")
    llama.install(environment, CARD, "", flags)
    said = capsys.readouterr().err
    assert said.index(f"with {CUDA.flag}") < said.index("run on the CPU") < said.index("for the CPU")
    assert "CUDA" not in installed(environment)


@pytest.mark.parametrize(
    ("gpu", "variants"),
    [
        (Gpu("RTX 5090", "nvidia", 0, 580, 12.0), ["cu130", "vulkan"]),
        (Gpu("GTX 1080", "nvidia", 0, 580, 6.1), ["cu124", "vulkan"]),
        (Gpu("GTX 970", "nvidia", 0, 550, 5.2), ["vulkan"]),
        (Gpu("Apple GPU", "apple", 0), ["metal"]),
    ],
)
def test_the_wheel_suits_the_card_and_its_driver(gpu, variants):
    assert [wheel.variant for wheel in llama.wheels_for(gpu)] == variants


@pytest.mark.parametrize(
    ("python", "macos", "processor", "advice"),
    [
        ((3, 15), "", "x86_64", "make PYTHON=python3.14"),
        ((3, 14), "13.6", "arm64", "make PYTHON=python3.13"),
        ((3, 12), "15.1", "x86_64", "Intel Macs"),
    ],
)
def test_an_unsupported_machine_is_told_what_to_do(python, macos, processor, advice):
    assert advice in why_unsupported(python, macos, processor)
    assert why_unsupported((3, 13), macos, "arm64") is None


def test_a_built_wheel_answers_away_from_the_checkout(tmp_path, hybrid):
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT], check=True
    )

    def contents(root):
        files = (path for path in (root / "psyche").rglob("*") if path.is_file())
        return {path.relative_to(root) for path in files if "__pycache__" not in path.parts}

    assert contents(site) == contents(ROOT)
    environment = os.environ | {"PYTHONPATH": str(site), "PSYCHE_MODEL__MAX_REPLY_TOKENS": "4"}
    command = [site / "bin" / "psyche", "ask", "Hello", "--json", "--model", hybrid]
    assert b'"completion_tokens"' in subprocess.run(command, env=environment, capture_output=True).stdout
