"""A model that is split over several files, named as in model-00001-of-00003.gguf."""

import re
from pathlib import Path

_NUMBERED = re.compile(r"(.+)-\d{5}-of-(0\d{4})\.gguf")


def parts(path: Path) -> list[Path]:
    """All of the model's files, given any one. llama.cpp opens the first, and finds the others itself."""
    if not (match := _NUMBERED.fullmatch(path.name)) or not int(match[2]):
        return [path]
    return [path.with_name(f"{match[1]}-{n:05}-of-{match[2]}.gguf") for n in range(1, int(match[2]) + 1)]


def size(path: Path) -> int:
    return sum(part.stat().st_size for part in parts(path) if part.exists())


def model_name(path: Path) -> str:
    match = _NUMBERED.fullmatch(path.name)
    return match[1] if match else path.name.removesuffix(".gguf")
