"""The ways of writing down a JSON value."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from psyche.elpis.parsing.grammar.gbnf import literal


@dataclass(frozen=True)
class Notation:
    quote: str
    """What opens and closes a string."""
    rules: Mapping[str, str]
    """GBNF for a string's `character`, for `text` through the closing quote, and for any `key`."""
    write: Callable[[Any], str]
    key: Callable[[str], str]
    """GBNF for one particular key."""


def _write_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


JSON = Notation(
    quote='"',
    rules={
        "character": r'[^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})',
        "text": r'character* "\""',
        "key": r'"\"" text',
    },
    write=_write_json,
    key=lambda name: literal(_write_json(name)),
)
