"""The tables of words and patterns in this folder."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any


def table(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def pattern(source: str, parts: Mapping[str, str] | None = None) -> re.Pattern[str]:
    """Case does not count, line ends are dropped, and an apostrophe may be curly or missing.

    `<<name>>` stands for one of the parts.
    """
    for name, part in (parts or {}).items():
        source = source.replace(f"<<{name}>>", f"(?:{part})")
    return re.compile(source.replace("\n", "").replace("'", "['’]?"), re.IGNORECASE | re.MULTILINE)
