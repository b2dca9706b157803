"""What every dialect provides, and the pieces of grammar that they share."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from psyche.types.calls import ToolSchema


@dataclass(frozen=True)
class Dialect:
    open: str
    close: str
    parse: Callable[[str, Sequence[ToolSchema]], tuple[str, dict[str, Any]]]
    """Parses the text between the tags into a tool's name and arguments. Raises ValueError."""
    grammar: Callable[[Sequence[ToolSchema]], str]
    """Builds the GBNF grammar for everything after the opening tag."""


SCALARS = r"""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,16})?
boolean ::= "true" | "false"
"""


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def rule_for(kind: object) -> str:
    return str(kind) if kind in ("string", "integer", "number", "boolean") else "value"


def members(rules: dict[str, str], required: Sequence[str], separator: str) -> str:
    """Returns GBNF for the rules in order with separators. A rule that is not required may be left out."""
    names = list(rules)
    alternatives = []
    for first, name in enumerate(names):
        rest = (f"({separator} {rules[n]}){'' if n in required else '?'}" for n in names[first + 1 :])
        alternatives.append(" ".join([rules[name], *rest]))
        if name in required:
            return f"({' | '.join(alternatives)})"
    return f"({' | '.join(alternatives)})?" if alternatives else ""


def text_through(rule: str, ending: str) -> str:
    """Returns GBNF for any text up to and including `ending`, whose first character must not recur in it."""
    lines = []
    for matched, character in enumerate(ending):
        onward = f" {rule}-{matched + 1}" if matched + 1 < len(ending) else ""
        restart = f" | {literal(ending[0])} {rule}-1" if matched else ""
        others = "".join(f"\\x{ord(c):02x}" for c in (character, ending[0]))
        name = f"{rule}-{matched}" if matched else rule
        lines.append(f"{name} ::= {literal(character)}{onward}{restart} | [^{others}] {rule}")
    return "\n".join(lines)
