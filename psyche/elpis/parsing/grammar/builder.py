"""Builds the grammar for values that fit a JSON Schema.

It enforces types, constants, required keys, lengths, patterns, a few formats and the range of an integer.
Other keywords, such as `uniqueItems` and the range of a fraction, are left to whoever receives the value.
"""

import json
import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

from psyche.elpis.parsing.grammar.gbnf import any_of, integer_between, literal, repeats
from psyche.elpis.parsing.grammar.notation import JSON, Notation
from psyche.elpis.parsing.grammar.patterns import FORMATS, text_matching
from psyche.elpis.parsing.grammar.shapes import SCHEMA_FAULTS, Schema, shapes
from psyche.types.errors import InputError

_MAX_RULES = 50_000
_MAX_SHUFFLED = 6
"""The most keys that are tracked in every order, which takes a rule for each subset of them."""

_BASICS = {
    "space": '" "?',
    "comma": '"," space',
    "boolean": '"true" | "false"',
    "null": '"null"',
    "integer": '"-"? ("0" | [1-9] [0-9]{0,15})',
    "number": 'integer ("." [0-9]{1,16})? ([eE] [-+]? [0-9]{1,2})?',
}


def reply_grammar(schema: Schema, call_opening: str | None = None) -> str:
    """A reply that is JSON with its keys in the schema's order, or else the opening of a tool call."""
    builder = GrammarBuilder(JSON, for_tools=False)
    try:
        answer = builder.value(schema, schema)
    except SCHEMA_FAULTS as error:
        reason = error if type(error) is ValueError else "it is malformed"
        raise InputError(f"That JSON Schema cannot be followed: {reason}. Simplify it.") from None
    return builder.grammar(f"{answer} space | {literal(call_opening)}" if call_opening else f"{answer} space")


class GrammarBuilder:
    """Its methods return GBNF expressions, and collect the rules that those refer to."""

    def __init__(self, notation: Notation, *, for_tools: bool) -> None:
        """`for_tools` lets keys come in any order, and lets anything fit a part that cannot be followed.

        One odd argument then cannot disable every tool.
        """
        self._notation = notation
        self._for_tools = for_tools
        self.rules = {**_BASICS, **notation.rules}
        self._named: dict[tuple[str, int], str] = {}

    def grammar(self, root: str) -> str:
        return "".join(f"{name} ::= {body}\n" for name, body in {"root": root, **self.rules}.items())

    def value(self, schema: Any, root: Schema) -> str:
        identity = json.dumps(schema), id(root)
        if identity not in self._named:
            # The name is known before its rule is built, so that a schema can contain itself.
            name = self._named[identity] = self._add("")
            try:
                self.rules[name] = any_of([self.shape(shape, root) for shape in shapes(schema, root)])
            except SCHEMA_FAULTS:
                if not self._for_tools or schema == {}:
                    raise
                self.rules[name] = self.value({}, root)
        return self._named[identity]

    def shape(self, shape: Schema, root: Schema) -> str:
        match shape:
            case {"const": constant}:
                return literal(self._notation.write(constant))
            case {"type": "object"}:
                return self._object(shape, root)
            case {"type": "array"}:
                return self._array(shape, root)
            case {"type": "string"}:
                quote = literal(self._notation.quote)
                limited = limited_text(shape, "character", in_json=self._notation is JSON)
                return f"{quote} {limited} {quote}" if limited else f"{quote} text"
            case {"type": "integer"}:
                return _integer(shape)
            case {"type": "number" | "boolean" | "null" as kind}:
                return str(kind)
        raise ValueError("it names an unknown type")

    def members(
        self, shape: Schema, member: Callable[[str | None, Any], str], separator: str, ending: str
    ) -> str:
        """An object's members and its ending. `member` gives GBNF for a key, or any key, and its schema.

        An object that lists its properties has no others, unless `additionalProperties` says so.
        """
        required = list(shape.get("required", ()))
        properties = {**shape.get("properties", {})}
        properties |= {key: {} for key in required if key not in properties}
        rules = {
            key: self._add(member(key, value)) for key, value in properties.items() if value is not False
        }
        others = shape.get("additionalProperties", "properties" not in shape)
        repeatable = [] if others is False else [self._add(member(None, others))]
        if self._for_tools and len(rules) > _MAX_SHUFFLED:
            repeatable += [rules.pop(key) for key in list(rules) if key not in required]
        return self._sequences(rules, required, repeatable, separator, ending)

    def _sequences(
        self,
        rules: Mapping[str, str],
        required: Collection[str],
        free: list[str],
        separator: str,
        ending: str,
    ) -> str:
        """Each of the `rules` at most once and each required one once, with `free` ones anywhere."""
        named: dict[tuple[str, ...], str] = {}

        def next_member(left: tuple[str, ...]) -> str:
            steps = [f"{rules[key]} {after_member(rest)}" for key, rest in self._choices(left, required)]
            return " | ".join(steps + [f"{rule} {after_member(left)}" for rule in free])

        def alternatives(left: tuple[str, ...], before: str) -> str:
            more = [f"{before} ({members})"] if (members := next_member(left)) else []
            return any_of(more if any(key in required for key in left) else [*more, ending])

        def after_member(left: tuple[str, ...]) -> str:
            if left not in named:
                name = named[left] = self._add("")
                self.rules[name] = alternatives(left, separator)
            return named[left]

        return alternatives(tuple(rules), "")

    def _choices(self, left: tuple[str, ...], required: Collection[str]) -> list[tuple[str, tuple[str, ...]]]:
        """The keys that may come next, each with the keys that are left after it."""
        if self._for_tools and len(left) <= _MAX_SHUFFLED:
            return [(key, left[:n] + left[n + 1 :]) for n, key in enumerate(left)]
        last = next((n for n, key in enumerate(left) if key in required), len(left))
        return [(key, left[n + 1 :]) for n, key in enumerate(left[: last + 1])]

    def _object(self, shape: Schema, root: Schema) -> str:
        def member(key: str | None, schema: Any) -> str:
            name = "key" if key is None else self._notation.key(key)
            return f'{name} ":" space {self.value(schema, root)}'

        return '"{" space ' + self.members(shape, member, "comma", 'space "}"')

    def _array(self, shape: Schema, root: Schema) -> str:
        items = shape.get("items", {})
        if fixed := shape.get("prefixItems") or (items if isinstance(items, list) else None):
            return f'"[" space {" comma ".join(self.value(item, root) for item in fixed)} space "]"'
        least, most = int(shape.get("minItems", 0)), _count(shape.get("maxItems"))
        if most == 0:
            return '"[]"'
        item = self.value(items, root)
        more = self._add(f"comma {item}") + repeats(max(0, least - 1), most and most - 1)
        listing = self._add(f"{item} {more}")
        return f'"[" space {listing}{"" if least else "?"} space "]"'

    def _add(self, body: str) -> str:
        if len(self.rules) >= _MAX_RULES:
            raise InputError("That schema, or those tools, are too large to follow. Simplify them.")
        name = f"r{len(self.rules)}"
        self.rules[name] = body
        return name


def limited_text(shape: Schema, character: str, *, in_json: bool) -> str | None:
    """GBNF for what stands between a string's quotes, or None if that can be anything."""
    if pattern := shape.get("pattern") or FORMATS.get(shape.get("format", "")):
        return text_matching(pattern, in_json=in_json)
    least, most = int(shape.get("minLength", 0)), _count(shape.get("maxLength"))
    if most is not None and most < least:
        raise ValueError("no value can fit it")
    return character + repeats(least, most) if least or most is not None else None


def _count(stated: Any) -> int | None:
    return None if stated is None else max(0, int(stated))


def _integer(shape: Schema) -> str:
    lows = [math.ceil(shape["minimum"])] if "minimum" in shape else []
    highs = [math.floor(shape["maximum"])] if "maximum" in shape else []
    if "exclusiveMinimum" in shape:
        lows.append(math.floor(shape["exclusiveMinimum"]) + 1)
    if "exclusiveMaximum" in shape:
        highs.append(math.ceil(shape["exclusiveMaximum"]) - 1)
    return integer_between(max(lows, default=None), min(highs, default=None)) if lows or highs else "integer"
