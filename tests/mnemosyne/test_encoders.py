"""The fast form of an embedder, and what is fitted to it."""

import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import constants

from psyche.config import MemorySettings
from psyche.mnemosyne.search.encoders import loading
from psyche.mnemosyne.search.encoders.fitting import fitted_once
from psyche.mnemosyne.search.encoders.onnx_encoder import GRAPH, OnnxEncoder

SMALLEST = MemorySettings().association_embedder
TEXTS = ["Where do I live?", "ok", "Die Katze schläft. " * 200, "My sister's called Zoë 🎉"]


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))


@pytest.mark.parametrize("name", [MemorySettings().embedder, SMALLEST])
def test_a_default_embedders_fast_form_agrees_with_it_and_needs_no_torch(name):
    from psyche.mnemosyne.search.encoders.torch_encoder import TorchEncoder

    fast, original = loading.open_encoder(name, "setting"), TorchEncoder(name)
    assert isinstance(fast, OnnxEncoder)
    assert (fast.count_tokens(TEXTS), fast.max_tokens) == (original.count_tokens(TEXTS), original.max_tokens)
    assert (fast.encode(TEXTS) * original.encode(TEXTS)).sum(axis=1).min() >= 0.999
    script = (
        f"import sys, {loading.__name__} as l; l.open_encoder({name!r}, ''); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_damaged_fast_form_is_made_again(empty_cache):
    before = loading.open_encoder(SMALLEST, "setting").encode(TEXTS)
    (loading.cache_folder(SMALLEST) / "onnx" / GRAPH).write_bytes(b"damaged")
    again = loading.open_encoder(SMALLEST, "setting")
    assert isinstance(again, OnnxEncoder)
    assert np.allclose(again.encode(TEXTS), before, atol=1e-5)


def test_a_fast_form_that_disagrees_is_never_used(empty_cache, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(OnnxEncoder, "encode", lambda self, texts: np.eye(len(texts), 384))
        assert not isinstance(loading.open_encoder(SMALLEST, "setting"), OnnxEncoder)
    assert not isinstance(loading.open_encoder(SMALLEST, "setting"), OnnxEncoder)


def test_fitting_is_done_once_and_again_if_its_file_is_damaged(empty_cache):
    fits = iter(range(9))

    def fitted():
        return fitted_once("model", "thing", lambda: {"number": np.array(next(fits))})["number"]

    assert (fitted(), fitted()) == (0, 0)
    (loading.cache_folder("model") / "thing.npz").write_bytes(b"PK\x03\x04 cut short")
    assert (fitted(), fitted()) == (1, 1)
