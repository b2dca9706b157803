"""A server's JSON Schema, simplified for the model. Calls are still checked against the original.

Chat templates, grammars and models' servers each follow a different part of JSON Schema, and one tool that
any of them refuses would cost every reply. What is left here is the part that they share.
"""

import json
from typing import Any
from urllib.parse import unquote

from psyche.text import one_line, printable

Schema = dict[str, Any]

_MAX_PARTS = 1000
_MAX_DEPTH = 30
_MAX_CHARACTERS = 15_000
_MAX_REQUIRED = 50
_DESCRIPTION_CHARACTERS = 300
_KEPT = ("type", "enum", "default", "minimum", "maximum")
_TOLD = ("format", "pattern", "minLength", "maxLength", "minItems", "maxItems")
"""These go in the description instead. A grammar would read a pattern as having to match the whole text."""
_IMPLIED_TYPES = {"properties": "object", "items": "array"}
_TOO_LARGE = "its schema is too large"


class UnusableSchemaError(Exception):
    """The message gives the reason, for the user."""


def simplified(schema: Schema) -> Schema:
    """Takes a valid schema. The result is an object's, and has no references."""
    simple = _Simplifier(schema).part(schema, inside=())
    if "anyOf" in simple:
        simple = _one_object(simple)
    if simple.get("type", "object") != "object":
        raise UnusableSchemaError("its arguments are not an object")
    required = simple.get("required", [])
    properties = {
        key: value if key in required else _without_null(value)
        for key, value in simple.get("properties", {}).items()
    }
    if not all(key and key.isprintable() and not set(key) & set("<>") for key in properties):
        raise UnusableSchemaError("an argument has a name that a model cannot write")
    arguments = {"type": "object", "properties": properties, "required": required}
    if simple.get("additionalProperties"):
        arguments["additionalProperties"] = True
    if len(json.dumps(arguments, ensure_ascii=False)) > _MAX_CHARACTERS:
        raise UnusableSchemaError(_TOO_LARGE)
    return arguments


class _Simplifier:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._parts = 0

    def part(self, schema: Any, inside: tuple[object, ...]) -> Schema:
        """`inside` holds the schemas that lead to this one, which a reference may point back to."""
        self._parts += 1
        if self._parts > _MAX_PARTS or len(inside) > _MAX_DEPTH:
            raise UnusableSchemaError(_TOO_LARGE)
        if not isinstance(schema, dict):
            return {}
        if any(schema is outer for outer in inside):
            return {"type": schema["type"]} if "type" in schema else {}
        inside = (*inside, schema)
        bases = [self._target(schema["$ref"])] if "$ref" in schema else []
        simple: Schema = {}
        for base in (*bases, *schema.get("allOf", ())):
            simple = _merged(simple, self.part(base, inside))
        simple = _merged(simple, self._own_keywords(schema, inside))
        return _one_object(simple) if "anyOf" in simple and "properties" in simple else simple

    def _own_keywords(self, schema: Schema, inside: tuple[object, ...]) -> Schema:
        simple = {key: schema[key] for key in _KEPT if schema.get(key) is not None}
        if "const" in schema:
            simple["enum"] = [schema["const"]]
        if description := _description(schema):
            simple["description"] = description
        if properties := schema.get("properties"):
            allowed = {key: value for key, value in properties.items() if value is not False}
            simple["properties"] = {key: self.part(value, inside) for key, value in allowed.items()}
        if required := schema.get("required"):
            simple["required"] = required[:_MAX_REQUIRED]
        if schema.get("additionalProperties", False) is not False or "patternProperties" in schema:
            simple["additionalProperties"] = self.part(schema.get("additionalProperties"), inside) or True
        items = schema.get("prefixItems") or schema.get("items")
        if items or schema.get("type") == "array":
            simple["items"] = self.part({"anyOf": items} if isinstance(items, list) else items, inside)
        if alternatives := schema.get("anyOf") or schema.get("oneOf"):
            simple["anyOf"] = [self.part(alternative, inside) for alternative in alternatives]
        for keyword, kind in _IMPLIED_TYPES.items():
            if keyword in simple:
                simple.setdefault("type", kind)
        return simple

    def _target(self, reference: str) -> Any:
        document, *steps = reference.split("/")
        if document != "#":
            raise UnusableSchemaError("its schema refers to another document")
        target: Any = self._root
        try:
            for step in steps:
                key = unquote(step).replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
        except (LookupError, ValueError, TypeError):
            raise UnusableSchemaError("its schema refers to a part that is not there") from None
        return target


def _description(schema: Schema) -> str:
    text = one_line(schema.get("description", ""), _DESCRIPTION_CHARACTERS)
    limits = one_line(", ".join(f"{key} {schema[key]}" for key in _TOLD if key in schema), 120)
    return printable(f"{text} ({limits})".strip() if limits else text)


def _merged(first: Schema, second: Schema) -> Schema:
    merged = first | second
    if "properties" in first and "properties" in second:
        merged["properties"] = first["properties"] | second["properties"]
    if "required" in first and "required" in second:
        merged["required"] = list(dict.fromkeys(first["required"] + second["required"]))[:_MAX_REQUIRED]
    return merged


def _one_object(schema: Schema) -> Schema:
    """An object with the properties of all its alternatives. One that they disagree on may be any of them."""
    choices: dict[str, list[Schema]] = {}
    for alternative in schema["anyOf"]:
        for key, value in alternative.get("properties", {}).items():
            if value not in choices.setdefault(key, []):
                choices[key].append(value)
    added = {key: values[0] if len(values) == 1 else {"anyOf": values} for key, values in choices.items()}
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    return rest | {"properties": added | schema.get("properties", {})}


def _without_null(schema: Schema) -> Schema:
    """For an optional argument, null is the same as leaving it out, so the model need not be told of it."""
    match schema:
        case {"anyOf": [other, {"type": "null"}] | [{"type": "null"}, other], **rest}:
            return {**other, **rest}
        case {"type": [kind, "null"] | ["null", kind]}:
            return schema | {"type": kind}
    return schema
