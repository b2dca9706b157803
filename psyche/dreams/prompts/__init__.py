"""The words and grammars that background work gives the model."""

import functools
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

TaskName = Literal["fact", "comparison", "merger", "digest"]


@dataclass(frozen=True)
class Task:
    instructions: str
    grammar: str
    tokens: int
    examples: list[tuple[str, str]]
    exam: list[tuple[str, str]]
    """Easy requests, each with a pattern for the start of a right answer."""


def read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8").strip()


@functools.cache
def task(name: TaskName) -> Task:
    return Task(**tomllib.loads(read(f"{name}.toml")))
