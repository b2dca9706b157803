"""Opens a model in its fast form, which is made the first time that the model is used."""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import httpx2
from filelock import FileLock
from huggingface_hub import constants

from psyche.mnemosyne.search.encoders.encoder import Encoder
from psyche.mnemosyne.search.encoders.onnx_encoder import OnnxEncoder
from psyche.types.errors import ModelError

if TYPE_CHECKING:
    from psyche.mnemosyne.search.encoders.torch_encoder import TorchEncoder

LEAST_AGREEMENT = 0.999
"""The cosine by which a fast form must agree with its model on every trial text."""

_TRIAL_TEXTS = (
    "",
    "Hi",
    "  I moved to Oslo in May, and MY SISTER didn't.\n",
    "¿Dónde vive Zoë? 我的猫叫小白。 שלום 🙂",
    "def f(x):\n\treturn x ** 2  # [SEP] </s>",
    "A text that is longer than any model reads. " * 100,
)
_logger = logging.getLogger(__name__)


def cache_folder(name: str) -> Path:
    """Where whatever is made from a model is kept: beside its download, and shared by every home."""
    files = sorted(Path(name).rglob("*")) if Path(name).is_dir() else []
    version = [(str(file.resolve()), file.stat().st_mtime_ns) for file in files if file.is_file()]
    digest = hashlib.sha256(repr((name, version)).encode()).hexdigest()[:12]
    return Path(constants.HF_ASSETS_CACHE, "psyche", f"{Path(name).name}-{digest}")


@contextmanager
def explaining_failure(model: str, advice: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ModelError(f"{model} could not be loaded: {cause}. {advice}") from error


def advice_for(setting: str) -> str:
    return f"Check `{setting}`, and your connection if it has not been downloaded yet."


def open_encoder(name: str, advice: str) -> Encoder:
    """`advice` ends the error if the model cannot be loaded."""
    folder = cache_folder(name)
    if fast := _open_fast_form(folder / "onnx"):
        return fast
    from psyche.mnemosyne.search.encoders.torch_encoder import TorchEncoder

    with explaining_failure(f"The embedder {name}", advice):
        original = TorchEncoder(name)
    try:
        _make_fast_form(original, folder)
    except OSError as error:  # The disk may have room another time.
        _logger.warning("The fast form of %s could not be saved: %s", name, error)
    return _open_fast_form(folder / "onnx") or original


def _open_fast_form(folder: Path) -> Encoder | None:
    if not folder.exists():
        return None
    try:
        return OnnxEncoder(folder)
    except Exception as error:  # onnxruntime and tokenizers both raise plain exceptions for a damaged file.
        _logger.warning("%s is damaged, and will be made again: %s", folder, error)
        shutil.rmtree(folder, ignore_errors=True)
        return None


def _make_fast_form(original: "TorchEncoder", folder: Path) -> None:
    """The form gets its name only once it is whole and checked. A model that fails is not tried again."""
    whole, partial, refused = folder / "onnx", folder / "partial", folder / "no-fast-form.txt"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if whole.exists() or refused.exists():
            return
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            original.export(partial)
            cosines = (OnnxEncoder(partial).encode(_TRIAL_TEXTS) * original.encode(_TRIAL_TEXTS)).sum(axis=1)
            if not cosines.min() >= LEAST_AGREEMENT:
                raise ValueError(f"it agrees with the model only to a cosine of {cosines.min():.4f}")
            partial.rename(whole)
        except OSError:
            raise
        except Exception as error:
            refused.write_text(f"{error}\n", encoding="utf-8")
        finally:
            shutil.rmtree(partial, ignore_errors=True)
