"""Adapts a caller's JSON Schema so that llama.cpp can turn it into a grammar."""

import re
from typing import Any

from psyche.server.api_errors import ApiError

_MAX_REPEATS = 1000
"""The largest length that a schema may state, since a grammar spells out every repeat."""
_LENGTH_KEYWORDS = ("minLength", "maxLength", "minItems", "maxItems")
_DATA_KEYWORDS = ("const", "enum", "default", "examples")
_SHORTHANDS = {"d": "0-9", "w": "A-Za-z0-9_", "s": " "}
_CLASS_OR_ESCAPE = re.compile(r"\[(?:\\.|[^\]\\])*\]|\\.")


def adapt_for_grammar(schema: Any) -> Any:
    """Anchors and expands the schema's patterns. Raises ApiError for an outside `$ref` or a huge length."""
    if isinstance(schema, list):
        return [adapt_for_grammar(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(reference := schema.get("$ref"), str) and not reference.startswith("#/"):
        raise _refusal("A `$ref` has to begin with #/. Put what it names in `$defs`.")
    result = {
        key: value if key in _DATA_KEYWORDS else adapt_for_grammar(value) for key, value in schema.items()
    }
    counts = [value for key in _LENGTH_KEYWORDS if isinstance(value := schema.get(key), int | float)]
    if isinstance(pattern := schema.get("pattern"), str):
        counts += map(float, re.findall(r"[{,](\d+)(?=[},])", pattern))
        result["pattern"] = (
            f"^{_CLASS_OR_ESCAPE.sub(_expand_shorthands, pattern).removeprefix('^').removesuffix('$')}$"
        )
    if max(counts, default=0) > _MAX_REPEATS:
        raise _refusal(f"A length in a schema may be {_MAX_REPEATS} at most. Leave it out.")
    return result


def _expand_shorthands(piece: re.Match[str]) -> str:
    """Writes out a regular expression's shorthands for digits and the like, which a grammar lacks."""
    inner = re.sub(r"\\(.)", lambda escape: _SHORTHANDS.get(escape[1], escape[0]), piece[0])
    return f"[{inner}]" if piece[0][1:] in _SHORTHANDS else inner


def _refusal(message: str) -> ApiError:
    return ApiError(400, message, param="response_format")
