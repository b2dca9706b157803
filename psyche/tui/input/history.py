"""Earlier prompts, for the Up and Down keys."""

from collections.abc import Iterable

from psyche.text import printable


class History:
    def __init__(self, newest_first: Iterable[str] = ()) -> None:
        self._entries = list(map(printable, newest_first))
        self._place = -1
        self._draft = ""

    def add(self, text: str) -> None:
        self._keep_draft()
        self._push(text)

    def shows(self, draft: str) -> bool:
        return self._place >= 0 and draft == self._entries[self._place]

    def back(self, draft: str) -> str:
        """A draft that is not one of the entries is kept, for when the user comes forward again."""
        if not self.shows(draft):
            self._keep_draft()
            self._draft = draft
        self._place = min(self._place + 1, len(self._entries) - 1)
        return self._current

    def forward(self) -> str:
        self._place -= 1
        return self._current

    def _keep_draft(self) -> None:
        """If the user went on from an earlier prompt, what they had not yet sent becomes an entry."""
        if self._place >= 0:
            self._push(self._draft)
        self._place = -1

    def _push(self, text: str) -> None:
        if text.strip():
            self._entries = [text, *(entry for entry in self._entries if entry != text)]

    @property
    def _current(self) -> str:
        return self._entries[self._place] if self._place >= 0 else self._draft
