"""The words and grammars that background work gives the model."""

from importlib.resources import files


def read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8").strip()
