"""Keys as the kitty protocol reports them: https://sw.kovidgoyal.net/kitty/keyboard-protocol/

Textual's parser types a long report out as digits, and fails on one that has alternate keys or an event type.
"""

import re
import sys
import unicodedata

ASK_FOR_REPORTS = "\x1b[=5;1u"
"""Asks for a report of each key that is not text, with its place on a US keyboard. Text then arrives as text,
so the terminal deals with input methods and dead keys as it does without the protocol.
"""

_REPORT = re.compile(
    r"""\x1b\[ (?P<key>\d{1,7}) (?: :(?P<shifted>\d{0,7}) (?: :(?P<on_us_keyboard>\d{0,7}) )? )?
        (?: ;(?P<modifiers>\d{0,3}) (?: :(?P<event>\d?) )? (?: ;(?P<text>(?:\d{1,7}:?)*+) )? )? u""",
    re.VERBOSE,
)
_RELEASE = "3"
_SHIFT, _COMMAND_MODIFIERS = 0b1, 0b111110
_CYRILLIC_ON_US_KEYBOARD = dict(
    zip("йцукенгшщзфывапролдячсмитьі", "qwertyuiopasdfghjklzxcvbnms", strict=True)
)
"""For a terminal that does not say where a key is."""


def simplified(report: str) -> str:
    """The text that a report types, or else a plain one that Textual can read. Empty if it means nothing."""
    match = _REPORT.fullmatch(report)
    if not match or match["event"] == _RELEASE:
        return ""
    if text := "".join(filter(_is_text, map(_character, (match["text"] or "").split(":")))):
        return text
    key, modifiers = _character(match["key"]), max(int(match["modifiers"] or 1) - 1, 0)
    if not modifiers & _COMMAND_MODIFIERS and _is_text(key):
        return (_character(match["shifted"]) or key.upper()) if modifiers & _SHIFT else key
    if _is_text(key) and not key.isascii():
        key = _character(match["on_us_keyboard"]) or _CYRILLIC_ON_US_KEYBOARD.get(key, key)
    return key and f"\x1b[{ord(key)}{f';{modifiers + 1}' if modifiers else ''}u"


def _character(code: str | None) -> str:
    number = int(code or 0)
    return chr(number) if 0 < number <= sys.maxunicode and not 0xD800 <= number <= 0xDFFF else ""


def _is_text(character: str) -> bool:
    """Keys such as F13 and Shift have codes in Unicode's private use area."""
    return bool(character) and unicodedata.category(character) not in ("Cc", "Co")
