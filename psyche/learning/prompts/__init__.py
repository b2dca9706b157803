"""The tasks that learning gives the model, each read from a file in this folder."""

import functools
import tomllib
from dataclasses import dataclass
from typing import Literal

from psyche.prompt_files import read_prompt

TaskName = Literal["facts", "plain_facts", "digest", "greeting"]


@dataclass(frozen=True)
class Task:
    instructions: str
    tokens: int
    """The most that an answer may have."""
    examples: list[tuple[str, str]]


@functools.cache
def task(name: TaskName) -> Task:
    return Task(**tomllib.loads(read_prompt("psyche.learning", f"{name}.toml")))
