"""Text as it is stored and shown: safe, and in the same forms everywhere."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

_SENTENCE_END = re.compile(r"(?<!\bDr\.)(?<!\bM[rs]\.)(?<!\bMrs\.)(?<!\bSt\.)(?<=[.!?])\s+|(?<=。)")
_LINE_BREAK = re.compile("\n")
_SURROGATES = re.compile("[\ud800-\udfff]")

_CONTROL_REPLACEMENTS = {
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
    return well_formed(text).translate(_CONTROL_REPLACEMENTS)


def unmistakable(text: str) -> str:
    """Escapes every unprintable character, so that nothing can hide in what the user is asked to approve."""
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def quoted(text: str) -> str:
    """Quotes text on one line for a prompt, so that it can neither close the quotes nor start a new line."""
    return json.dumps(text, ensure_ascii=False)


def fenced(text: str) -> str:
    """Wraps text in a Markdown fence that is longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def markdown_escaped(text: str) -> str:
    """For text within a line of Markdown, so that none of it becomes emphasis, a link, code or HTML."""
    return re.sub(r"[\\`*_\[\]<>&~|]", r"\\\g<0>", text)


def one_line(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(text.split())) if sentence]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and stops. A line break ends one too."""
    breaks = sorted(
        match.start() for pattern in (_SENTENCE_END, _LINE_BREAK) for match in pattern.finditer(text)
    )
    pieces = ((start, text[start:stop]) for start, stop in pairwise([0, *breaks, len(text)]))
    return [
        (start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip()))
        for start, piece in pieces
        if piece.strip()
    ]


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def file_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def day(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local.day} {local:%b %Y}"
