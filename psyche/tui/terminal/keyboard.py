"""Turning what the terminal sends into Textual's events."""

import re
from collections.abc import Iterator

from textual._xterm_parser import XTermParser
from textual.events import Key, Paste, Resize
from textual.message import Message

from psyche.tui.terminal import kitty_keys

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_SEQUENCE = re.compile(r"(\x1b\[(?:\[[A-E]|[0-?]*[ -/]*[@-~]))")
"""A control sequence as ECMA-48 defines it, or a function key of the Linux console."""
_UNFINISHED_SEQUENCE = re.compile(r"\x1b(\[[0-?]{0,10000})?\Z")
_LONGEST_FOR_TEXTUAL = 32
"""Its parser types out a longer sequence as text."""
_MOST_CELLS = 2000


class Keyboard:
    """Separates pastes and control sequences from text before Textual's parser sees them.

    That parser ends a paste at any ESC inside it, and types out the rest, as it does a sequence that it does
    not know. Some malformed sequences make it raise.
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
            unfinished = _UNFINISHED_SEQUENCE.search(self._buffer)
            yield from self._flush(unfinished.start() if unfinished else len(self._buffer))

    def tick(self) -> Iterator[Message]:
        """Called when the terminal has gone quiet, so a lone ESC is the key and does not begin a sequence."""
        if self._buffer == "\x1b" and not self._pasting:
            self._buffer = ""
            yield Key("escape", "\x1b")
        elif self._buffer == "\x1b[" and not self._pasting:  # Alt+[. Anything longer is waited for.
            yield from self._flush(len(self._buffer))
        yield from self._parser.tick()

    def _flush(self, length: int) -> Iterator[Message]:
        keys, self._buffer = self._buffer[:length], self._buffer[length:]
        return self._keys(keys)

    def _keys(self, text: str) -> Iterator[Message]:
        for piece in _SEQUENCE.split(text):
            if not _SEQUENCE.fullmatch(piece):
                yield from self._parsed(piece)
            elif piece.endswith("u"):
                yield from self._parsed(kitty_keys.simplified(piece))
            elif len(piece) <= _LONGEST_FOR_TEXTUAL and (events := self._parsed(piece)):
                yield from events
            else:
                self._restart_parser()

    def _parsed(self, text: str) -> list[Message]:
        try:  # The parser takes an empty string for the end of input.
            return [event for event in self._parser.feed(text) if _is_possible(event)] if text else []
        except (ValueError, ArithmeticError):
            self._restart_parser()
            return []

    def _restart_parser(self) -> None:
        """Drops the sequence that it is in the middle of, and keeps what it knows of the terminal."""
        old, new = self._parser, XTermParser()
        new.mouse_pixels = old.mouse_pixels
        new.terminal_size, new.terminal_pixel_size = old.terminal_size, old.terminal_pixel_size
        self._parser = new


def _is_possible(event: Message) -> bool:
    return not isinstance(event, Resize) or all(0 < cells <= _MOST_CELLS for cells in event.size)
