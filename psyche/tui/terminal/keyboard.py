"""Turning what the terminal sends into Textual's events."""

from collections.abc import Iterator

from textual._xterm_parser import XTermParser
from textual.events import Key, Paste
from textual.message import Message

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"


class Keyboard:
    """Separates pastes from keys before Textual's parser sees them.

    That parser ends a paste at any ESC inside it, and types the rest as keys.
    """

    def __init__(self) -> None:
        self._parser = XTermParser()
        self._buffer = ""
        self._pasting = False

    def feed(self, text: str) -> Iterator[Message]:
        self._buffer += text
        while True:
            before, marker, after = self._buffer.partition(_PASTE_END if self._pasting else _PASTE_START)
            if not marker:
                break
            yield from [Paste(before)] if self._pasting else self._keys(before)
            self._buffer, self._pasting = after, not self._pasting
        if not self._pasting:
            escape = self._buffer.rfind("\x1b")
            ready = (
                escape
                if escape >= 0 and _PASTE_START.startswith(self._buffer[escape:])
                else len(self._buffer)
            )
            yield from self._flush(ready)

    def tick(self) -> Iterator[Message]:
        """Called when the terminal has gone quiet, so a lone ESC is the key and does not begin a sequence."""
        if self._buffer == "\x1b" and not self._pasting:
            self._buffer = ""
            yield Key("escape", "\x1b")
        elif not self._pasting:
            yield from self._flush(len(self._buffer))
        yield from self._parser.tick()

    def _flush(self, length: int) -> Iterator[Message]:
        keys, self._buffer = self._buffer[:length], self._buffer[length:]
        return self._keys(keys)

    def _keys(self, text: str) -> Iterator[Message]:
        if text:  # Textual's parser takes an empty string for the end of input.
            yield from self._parser.feed(text)
