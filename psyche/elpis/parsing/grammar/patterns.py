"""A schema's regular expression as GBNF, which spells groups, alternatives and repeats the same way."""

import re
import sys
from functools import cache

from psyche.elpis.parsing.grammar.gbnf import MAX_REPEATS, code_point, literal

_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{3})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)"
_UUID = r"[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"
FORMATS = {"date": _DATE, "time": _TIME, "date-time": f"{_DATE}T{_TIME}", "uuid": _UUID}

_PIECE = re.compile(
    r"""(?P<unsupported> \(\?(?!:) | \\[1-9bBAZ] )
      | (?P<anchor> [$^] )
      | (?P<operator> [()|] ) (?:(?<=\()\?:)?
      | (?P<repeat> [*+?] | \{\d+(?:,\d*)?\} ) \??
      | (?P<character> \[\^?\]?(?:\\.|[^\]\\])*\] | \\x.. | \\u.... | \\. | . )""",
    re.VERBOSE | re.DOTALL,
)
_JSON_ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n", "\t": r"\t"}


def text_matching(pattern: str, *, in_json: bool) -> str:
    """GBNF for a text that the whole pattern matches. Raises ValueError for what GBNF cannot express."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError):
        raise ValueError("a pattern is not a regular expression that Psyche reads") from None
    parts = []
    for piece in _PIECE.finditer(pattern):
        if piece["unsupported"]:
            raise ValueError("a pattern looks ahead or refers back")
        if piece["character"]:
            parts.append(_one_character(piece["character"], in_json=in_json))
        elif any(int(count) > MAX_REPEATS for count in re.findall(r"\d+", piece["repeat"] or "")):
            raise ValueError(f"a pattern repeats more than {MAX_REPEATS} times")
        elif not piece["anchor"]:
            parts.append(piece["operator"] or piece["repeat"])
    return f"({' '.join(parts)})"


def _one_character(expression: str, *, in_json: bool) -> str:
    """Python's own engine says which characters a class, an escape or a dot stands for."""
    if len(expression) == 1 and expression.isalnum():
        return literal(expression)
    escaped = _JSON_ESCAPES if in_json else {}
    alternatives = [literal(text) for raw, text in escaped.items() if re.match(expression, raw, re.ASCII)]
    barred = r'["\\\x00-\x1f]' if in_json else r"\x00"
    runs = re.finditer(f"(?:(?!{barred}){expression})++", _every_character(), re.ASCII)
    if ranges := "".join(f"{code_point(run.start())}-{code_point(run.end() - 1)}" for run in runs):
        alternatives.append(f"[{ranges}]")
    if not alternatives:
        raise ValueError("a pattern asks for a control character")
    return f"({' | '.join(alternatives)})"


@cache
def _every_character() -> str:
    return "".join(map(chr, range(sys.maxunicode + 1)))
