"""The tasks that learning gives the model, each read from a file in this folder."""

import functools
import tomllib
from dataclasses import dataclass
from typing import Literal

from psyche.prompt_files import read_prompt

TaskName = Literal["fact", "comparison", "merger", "digest"]


@dataclass(frozen=True)
class Task:
    instructions: str
    grammar: str
    tokens: int
    examples: list[tuple[str, str]]
    exam: list[tuple[str, str]]
    """Easy requests that test a model, each with a pattern for the start of a right answer."""


@functools.cache
def task(name: TaskName) -> Task:
    return Task(**tomllib.loads(read_prompt("psyche.learning", f"{name}.toml")))
