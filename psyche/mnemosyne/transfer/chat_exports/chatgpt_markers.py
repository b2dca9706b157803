"""Removing the markup that ChatGPT's own screen turns into citations, links and widgets.

A marker is U+E200, a kind, arguments that each follow U+E202, and U+E201. U+E203 and U+E204 enclose the words
that a citation supports.
"""

import re
from collections.abc import Callable

from psyche.json_values import load_json

_MARKER = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_CUT_OFF_MARKER = re.compile("\ue200([a-z_]+\ue202[^\ue200\ue201\n]*)\\Z")
_STRAY_CHARACTER = re.compile("[\ue200-\ue206]")
_OLD_CITATION = re.compile(r"【([^【】†\n]*†[^【】\n]*|oaicite:\d+)】")
"""Such as 【3†source】. The brackets alone are ordinary punctuation in Chinese and Japanese."""

_GAP = "\ue205"
"""Stands where a marker was, until the spaces around it have been tidied."""
_GAPS_IN_A_ROW = re.compile(f"{_GAP}(?: *{_GAP})*")


def without_markers(text: str) -> str:
    """Keeps the words that a marker shows as part of its sentence, such as a place's name."""
    for marker in (_MARKER, _CUT_OFF_MARKER):
        text = _replaced(marker, _shown_words, text)
    return _STRAY_CHARACTER.sub("", text)


def without_old_citations(text: str) -> str:
    return _replaced(_OLD_CITATION, lambda _: "", text)


def _shown_words(marker: str) -> str:
    match marker.split("\ue202"):
        case ["entity" | "product_entity" | "product", description, *_]:
            return _name_in(description)
        case ["url", label, address, *_] if address.startswith(("http://", "https://")):
            return f"[{label}]({address})"
        case ["url" | "link_title" | "video", label, *_]:
            return label
    return ""


def _name_in(description: str) -> str:
    """An entity is described by its name alone, or by a JSON list that has the name second."""
    try:
        fields = load_json(description)
    except ValueError:
        return "" if description.startswith(("[", "{")) else description
    match fields:
        case [_, str(name), *_] | str(name):
            return name
    return ""


def _replaced(marker: re.Pattern[str], shown_words: Callable[[str], str], text: str) -> str:
    """Replaces each marker by its words. One that has none takes the gap that it would leave with it."""
    marked, count = marker.subn(lambda found: shown_words(found[1]) or _GAP, text)
    if not count:
        return text
    pieces = _GAPS_IN_A_ROW.split(marked)
    for number in range(1, len(pieces)):
        before, after = pieces[number - 1], pieces[number]
        if before.endswith("\n\n"):
            pieces[number] = after.lstrip(" ").lstrip("\n")
        elif after.startswith(tuple(" \n.,;:!?)")):
            pieces[number - 1] = before.rstrip(" ")
    return "".join(pieces).strip()
