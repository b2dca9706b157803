"""The installer's decisions, and the package that it installs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from psyche.elpis.models.gpu import Gpu, Toolkit
from scripts import install

ROOT = Path(__file__).parents[1]
CARD = Gpu("RTX", "nvidia", 0)
CUDA = Toolkit("CUDA", "nvcc", "-DGGML_CUDA=on")


@pytest.mark.parametrize(
    ("gpu", "toolkit", "flags"), [(CARD, CUDA, CUDA.flag), (CARD, None, ""), (None, CUDA, "")]
)
def test_llama_cpp_is_built_for_a_card_that_has_a_toolkit(monkeypatch, gpu, toolkit, flags):
    calls = []
    monkeypatch.delenv("CMAKE_ARGS", raising=False)
    monkeypatch.setenv("CXX", sys.executable)
    monkeypatch.setattr(install, "find_toolkit", lambda _: toolkit)
    monkeypatch.setattr(install, "_pip", lambda *call: calls.append(call) or True)
    install._build_llama(gpu)
    ((arguments, environment),) = calls
    assert environment["CMAKE_ARGS"] == flags
    assert ("--no-cache-dir" in arguments) == bool(flags)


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
