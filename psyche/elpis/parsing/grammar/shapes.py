"""A JSON Schema as the list of simple shapes that it allows, with references and combinations resolved."""

from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

_ALL_TYPES = ("object", "array", "string", "number", "boolean", "null")
_IMPLIED_TYPES = {"properties": "object", "items": "array", "prefixItems": "array", "pattern": "string"}
_COMBINING = ("$ref", "allOf", "anyOf", "oneOf")
_MAX_STEPS = 10_000
"""A few lines of schema can spell billions of combinations."""

SCHEMA_FAULTS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What reading a malformed schema can raise. Schemas come from other programs, and are not checked first."""


def shapes(schema: Any, root: Schema) -> list[Schema]:
    """Each shape has either a `const` or a single `type`. `root` is the schema in which `$ref` looks."""
    found: list[Schema] = []
    unread = [_as_object(schema)]
    for _ in range(_MAX_STEPS):
        if not unread:
            return found
        part = unread.pop()
        if keyword := next((keyword for keyword in _COMBINING if keyword in part), None):
            unread += reversed(_expand(part, keyword, root))
        else:
            found += _by_type(part)
    raise ValueError("it has too many alternatives, or refers to itself in a circle")


def _expand(schema: Schema, keyword: str, root: Schema) -> list[Schema]:
    value, rest = schema[keyword], {key: value for key, value in schema.items() if key != keyword}
    if keyword == "$ref":
        return [_both(rest, _target(value, root))]
    if keyword != "allOf":
        return [_both(rest, alternative) for alternative in value]
    return [_both(rest | {"allOf": value[1:]}, value[0])] if value else [rest]


def _both(first: Schema, other: Any) -> Schema:
    """One schema with the rules of two. Where they state the same limit, the second's holds."""
    second = _as_object(other)
    merged = first | second
    for keyword in ("required", "allOf"):
        if keyword in first and keyword in second:
            merged[keyword] = first[keyword] + second[keyword]
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        shared = {key: {"allOf": [ours[key], theirs[key]]} for key in ours.keys() & theirs.keys()}
        merged["properties"] = ours | theirs | shared
    if clashes := [{key: first[key]} for key in ("$ref", "anyOf", "oneOf") if key in first and key in second]:
        merged["allOf"] = merged.get("allOf", []) + clashes
    return merged


def _by_type(schema: Schema) -> list[Schema]:
    if "const" in schema:
        return [{"const": schema["const"]}]
    if "enum" in schema:
        return [{"const": value} for value in schema["enum"]]
    implied = [kind for keyword, kind in _IMPLIED_TYPES.items() if keyword in schema][:1]
    stated = schema.get("type") or implied or _ALL_TYPES
    return [schema | {"type": kind} for kind in ([stated] if isinstance(stated, str) else stated)]


def _as_object(schema: Any) -> Schema:
    if isinstance(schema, bool):
        return {} if schema else {"enum": []}
    return {**schema}


def _target(reference: str, root: Schema) -> Any:
    document, *steps = reference.split("/")
    if document != "#":
        raise ValueError("a `$ref` does not begin with #")
    target: Any = root
    for step in steps:
        key = unquote(step).replace("~1", "/").replace("~0", "~")
        target = target[int(key) if isinstance(target, list) else key]
    return target
