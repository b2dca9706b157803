"""The GGUF files that are on this machine already, in Psyche's folders and in other programs'."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from psyche.elpis.models import split_files

_OLLAMA_WEIGHTS = "application/vnd.ollama.image.model"
_OLLAMA_AS_A_SERVICE = Path("/usr/share/ollama/.ollama/models")
_NOT_FOR_CHAT = ("mmproj", "embed")


def label(name: str) -> str:
    """What a model is called on the screen, given a value of `model.name`."""
    path = Path(name)
    named_by_ollama = _ollama_models(path.parent.parent) if path.name.startswith("sha256-") else {}
    return named_by_ollama.get(path) or split_files.model_name(path)


def chat_models(files: Iterable[Path]) -> list[Path]:
    """Leaves out projectors for images, embedders, and all but the first file of a split model."""
    return [
        path
        for path in sorted(files)
        if path == split_files.parts(path)[0]
        and all(os.path.isfile(part) for part in split_files.parts(path))  # noqa: PTH113
        and not any(word in label(str(path)).lower() for word in _NOT_FOR_CHAT)
    ]


def held_by_other_programs() -> Iterator[tuple[str, Path]]:
    """Each file, with the name of what holds it. The files are only ever read."""
    home = Path.home()
    chosen = os.environ.get("OLLAMA_MODELS")
    for folder in [Path(chosen)] if chosen else [home / ".ollama/models", _OLLAMA_AS_A_SERVICE]:
        yield from (("Ollama", path) for path in chat_models(_ollama_models(folder)))
    for folder in (home / ".lmstudio/models", home / ".cache/lm-studio/models"):
        yield from (("LM Studio", path) for path in chat_models(_matching(folder, "*/*/*.gguf")))
    cached = _matching(_hub_cache(), "models--*/snapshots/*/**/*.gguf")
    yield from (("Hugging Face's cache", path) for path in chat_models(cached))


def _hub_cache() -> Path:
    """Where Hugging Face's library keeps it. That library is too heavy to import just to ask."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    hub_home = Path(os.environ.get("HF_HOME") or caches / "huggingface")
    return Path(os.environ.get("HF_HUB_CACHE") or hub_home / "hub").expanduser()


def _ollama_models(folder: Path) -> dict[Path, str]:
    """Ollama names a file by its hash. Its manifests, at registry/owner/model/tag, say which is which."""
    names = {}
    for manifest in _matching(folder, "manifests/*/*/*/*"):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            for layer in json.loads(manifest.read_bytes())["layers"]:
                if layer["mediaType"] == _OLLAMA_WEIGHTS:
                    file = folder / "blobs" / layer["digest"].replace(":", "-")
                    names[file] = f"{manifest.parent.name}:{manifest.name}"
    return names


def _matching(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except OSError:  # Such as another user's folder.
        return []
