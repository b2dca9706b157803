"""Text as it is stored and shown: safe, and in the same words everywhere."""

import json
import re
from datetime import datetime

from psyche.messages import Memory

_SPEAKERS = {"user": "you", "assistant": "Psyche", None: "summary"}

_SURROGATES = re.compile("[\ud800-\udfff]")

_HARMLESS = {
    # Control pictures, so that an escape sequence shows as ␛[31m instead of acting.
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"},
    0x7F: 0x2421,
    **dict.fromkeys(range(0x80, 0xA0), 0xFFFD),
    # Direction overrides can make text read as something it is not.
    **dict.fromkeys((0x202D, 0x202E), 0xFFFD),
    ord("\r"): None,
}


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which SQLite and the tokenisers refuse."""
    return _SURROGATES.sub("\ufffd", text)


def printable(text: str) -> str:
    """Text that a terminal will show and not obey. Safe to apply to a stream piece by piece."""
    return well_formed(text).translate(_HARMLESS)


def quoted(text: str) -> str:
    """For a prompt: one line in quotes, which the text cannot end or pass for another line of."""
    return json.dumps(text, ensure_ascii=False)


def one_line(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def file_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def day(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local.day} {local:%b %Y}"


def byline(memory: Memory) -> str:
    return f"{day(memory.created_at)}, {_SPEAKERS[memory.role]}"
