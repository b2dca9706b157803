"""Asking for one line of text."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from psyche.text import printable
from psyche.types.errors import InputError, PsycheError

Answer = TypeVar("Answer")

_MAX_CHARACTERS = 4096


class Question(ModalScreen[Answer], Generic[Answer]):
    """Dismissed with what `read` makes of the text. If that raises, the user is told why and asked again."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(
        self,
        title: str,
        lead: str,
        read: Callable[[str], Answer],
        *,
        text: str = "",
        secret: bool = False,
        keys: str = "Enter to go on · Esc to go back",
    ) -> None:
        super().__init__(classes="dialog")
        self._title, self._lead, self._read = title, lead, read
        self._input = Input(printable(text), password=secret, compact=True, max_length=_MAX_CHARACTERS)
        self._hint = Static(keys, id="message")

    def compose(self) -> ComposeResult:
        with VerticalGroup() as box:
            box.border_title = self._title
            yield from (Static(Content(printable(self._lead))), self._input, self._hint)

    @on(Input.Submitted)
    def _submit(self, event: Input.Submitted) -> None:
        try:
            self.dismiss(self._read(event.value.strip()))
        except PsycheError as error:
            self._hint.add_class("failed").update(Content(printable(str(error))))


def existing_path(text: str) -> Path:
    """A terminal quotes or escapes the path of a file that is dropped on it."""
    spellings = [text]
    with suppress(ValueError):
        spellings.append(" ".join(shlex.split(text)))
    for spelling in map(os.path.expanduser, spellings):
        if os.path.exists(spelling):  # noqa: PTH110 (Path raises on a name that is too long)
            return Path(spelling).absolute()
    raise InputError("There is nothing at that path. Check its spelling, or drop the file here.")
