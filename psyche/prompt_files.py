"""Reading the prompts and grammars that a package keeps as files in its `prompts` folder."""

import functools
from importlib.resources import files


@functools.cache
def read_prompt(package: str, name: str) -> str:
    return files(package).joinpath("prompts", name).read_text(encoding="utf-8").strip()
