"""Reading JSON from outside."""

import json
from typing import Any

from psyche.text import well_formed

MAX_NESTING = 50


def load_json(text: str) -> Any:
    """Only values that can be stored and rendered again. Raises ValueError."""
    try:
        value = json.loads(text, strict=False)
        if _depth(value) <= MAX_NESTING:
            return json.loads(well_formed(json.dumps(value, ensure_ascii=False, allow_nan=False)))
    except RecursionError:
        pass
    raise ValueError(f"it is nested more than {MAX_NESTING} deep")


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0
