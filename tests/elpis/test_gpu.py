import tomllib
from pathlib import Path

import pytest

from psyche.elpis.models import gpu
from psyche.elpis.models.catalogue import GB, recommend


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(gpu, "toolkit_path", lambda: str(tmp_path))
    monkeypatch.setattr(gpu, "_apple", list)
    monkeypatch.setattr(gpu, "_amd", list)

    def install(name, script=""):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return install


def test_the_largest_card_is_found(programs):
    cards = ["T400, 2048, 580.65.06, 7.5", "RTX 4090, 24564, 580.65.06, 8.9", "GB10, [N/A], 580.65.06, 12.1"]
    programs("nvidia-smi", "; ".join(f"echo '{card}'" for card in cards))
    assert gpu.find_gpu() == gpu.Gpu("RTX 4090", "nvidia", 24564 * 2**20, driver=580, capability=8.9)


def test_a_driver_that_fails_means_no_card(programs):
    programs("nvidia-smi", "echo 'could not communicate, 1'; exit 9")
    assert gpu.find_gpu() is None


def test_the_advice_names_a_toolkit_only_when_one_is_missing(programs):
    card = gpu.Gpu("RTX", "nvidia", 0)
    assert "install the CUDA toolkit and run:\nCMAKE_ARGS=-DGGML_CUDA=on" in gpu.unused_gpu_advice(card)
    programs("glslc")
    assert "that, run:\nCMAKE_ARGS=-DGGML_VULKAN=on" in gpu.unused_gpu_advice(card)


def test_the_advice_installs_the_pinned_version():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert gpu.LLAMA_REQUIREMENT in project["project"]["dependencies"]


@pytest.mark.parametrize(
    ("ram", "vram", "name"),
    [
        (4, 0, "small"),
        (8, 0, "qwen3.5-4b"),
        (64, 4, "qwen3.5-4b"),
        (16, 8, "qwen3.5-9b"),
        (32, 24, "gemma4-26b"),
    ],
)
def test_the_recommendation_suits_the_machine(ram, vram, name):
    assert recommend(ram * GB, vram * GB) == name
