"""From what the terminal sends to Textual's events."""

from collections.abc import Iterator

from textual._xterm_parser import XTermParser
from textual.events import Key, Paste
from textual.message import Message

_START, _END = "\x1b[200~", "\x1b[201~"


class Keyboard:
    """Takes pastes out first. Textual's parser ends one at any ESC inside it, and types the rest as keys."""

    def __init__(self) -> None:
        self._parser = XTermParser()
        self._held = ""
        self._pasting = False

    def feed(self, text: str) -> Iterator[Message]:
        self._held += text
        while True:
            before, marker, after = self._held.partition(_END if self._pasting else _START)
            if not marker:
                break
            yield from [Paste(before)] if self._pasting else self._keys(before)
            self._held, self._pasting = after, not self._pasting
        if not self._pasting:
            escape = self._held.rfind("\x1b")
            ready = escape if escape >= 0 and _START.startswith(self._held[escape:]) else len(self._held)
            yield from self._release(ready)

    def tick(self) -> Iterator[Message]:
        """Says that the terminal has gone quiet, so a lone ESC is the key and not the start of a sequence."""
        if self._held == "\x1b" and not self._pasting:
            self._held = ""
            yield Key("escape", "\x1b")
        elif not self._pasting:
            yield from self._release(len(self._held))
        yield from self._parser.tick()

    def _release(self, length: int) -> Iterator[Message]:
        keys, self._held = self._held[:length], self._held[length:]
        return self._keys(keys)

    def _keys(self, text: str) -> Iterator[Message]:
        if text:  # To the parser, no text means the end of input.
            yield from self._parser.feed(text)
