"""Checking a call's arguments against its tool's JSON Schema, and telling the model what to correct."""

import json
import re
from collections.abc import Iterable
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry

from psyche.agent.tool import Arguments, Tool, ToolError

_REQUIREMENTS = {
    "const": "be {}",
    "enum": "be one of {}",
    "exclusiveMaximum": "be less than {}",
    "exclusiveMinimum": "be more than {}",
    "maximum": "be at most {}",
    "maxItems": "have a length of at most {}",
    "maxLength": "have a length of at most {}",
    "minimum": "be at least {}",
    "minItems": "have a length of at least {}",
    "minLength": "have a length of at least {}",
    "pattern": "match the regular expression {}",
}
"""What follows "must" for each keyword. jsonschema's own messages quote the whole value, in Python syntax."""


def checked_arguments(tool: Tool, given: Arguments) -> Arguments:
    """The arguments to run the tool with. Null for an optional argument counts as leaving it out."""
    name, schema = tool.schema.name, tool.full_parameters or tool.schema.parameters
    if tool.refuses_unknown_arguments:
        schema = schema | {"additionalProperties": False}
    try:
        validator_class = validator_for(schema, default=Draft202012Validator)
        validator_class.check_schema(schema)
        required = tool.schema.required
        arguments = {key: value for key, value in given.items() if value is not None or key in required}
        # By default jsonschema downloads the target of a remote `$ref`. An empty registry fetches nothing.
        errors = list(validator_class(schema, registry=Registry()).iter_errors(arguments))
    except RecursionError:
        raise ToolError(f"The arguments of {name}, or its schema, are nested too deeply to check.") from None
    except Exception as error:  # Another program may have written the schema, and it can fail in many ways.
        raise ToolError(
            f"{name} cannot be used: its schema is invalid, or refers to another document. Use another tool."
        ) from error
    if errors:
        raise ToolError(_explain(_first(errors), name))
    for key, value in arguments.items():
        if _holds_nul({key: value}):
            raise ToolError(f"{key} must not hold a NUL character.")
    return arguments


def _first(errors: Iterable[ValidationError]) -> ValidationError:
    """The error to report: the outermost, and a missing argument before any other."""
    return min(errors, key=lambda error: (len(error.absolute_path), error.validator != "required"))


def _explain(error: ValidationError, tool_name: str) -> str:
    subject, keyword = _location(error) or tool_name, str(error.validator)
    rule: Any = error.validator_value
    instance: Any = error.instance
    schema: Any = error.schema
    match keyword:
        case "required":
            return f"{subject} needs {' and '.join(key for key in rule if key not in instance)}."
        case "additionalProperties":
            known, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
            unknown = next(
                key
                for key in instance
                if key not in known and not any(re.search(pattern, key) for pattern in patterns)
            )
            accepted = [*known, *(f"names that match {pattern}" for pattern in patterns)]
            return f"{subject} takes no {unknown}. It takes {', '.join(accepted) or 'nothing'}."
        case "type" if instance is None and len(error.absolute_path) == 1:  # A required argument was null.
            return f"{tool_name} needs {subject}."
        case "type":
            return f"{subject} must be of type {_type_names([error])}."
        case "anyOf" | "oneOf" if error.context:
            return _explain_alternatives(error, tool_name)
    if error.validator is None:  # The schema for this value is `false`.
        return f"{subject} holds a value that is never allowed. Leave it out."
    if keyword in _REQUIREMENTS:
        return f"{subject} must {_REQUIREMENTS[keyword].format(_json(rule))}."
    return f"{subject} must fit this JSON Schema: {_json({keyword: rule})}."


def _explain_alternatives(error: ValidationError, tool_name: str) -> str:
    """Says how to fit each alternative that has the value's type, or else which types are accepted."""
    by_alternative: dict[str | int, list[ValidationError]] = {}
    for inner in error.context:
        by_alternative.setdefault(inner.relative_schema_path[0] if inner.validator else "", []).append(inner)
    firsts = [_first(errors) for errors in by_alternative.values()]
    if closest := [inner for inner in firsts if inner.validator != "type" or inner.relative_path]:
        return " Or: ".join(dict.fromkeys(_explain(inner, tool_name) for inner in closest))
    return f"{_location(error) or tool_name} must be of type {_type_names(firsts)}."


def _location(error: ValidationError) -> str:
    """Where in the arguments the error is, such as `guests[0].name`. Empty for the arguments as a whole."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.absolute_path)
    return "".join(steps).removeprefix(".")


def _type_names(errors: Iterable[ValidationError]) -> str:
    names: list[str] = []
    for error in errors:
        accepted: Any = error.validator_value
        names += [accepted] if isinstance(accepted, str) else accepted
    return " or ".join(dict.fromkeys(names))


def _json(rule: object) -> str:
    return json.dumps(rule, ensure_ascii=False)


def _holds_nul(value: object) -> bool:
    unread = [value]  # A loop, because the model can nest values more deeply than Python can recurse.
    while unread:
        match unread.pop():
            case str(text) if "\0" in text:
                return True
            case dict(members):
                unread += [*members, *members.values()]
            case list(items):
                unread += items
    return False
