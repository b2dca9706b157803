"""What the user sent earlier, for the Up and Down keys."""

from collections.abc import Iterable

from psyche.text import printable


class History:
    def __init__(self, newest_first: Iterable[str] = ()) -> None:
        self._entries = list(map(printable, newest_first))
        self._index = -1
        """The entry being shown, or -1 for the unsent draft."""
        self._unsent_draft = ""

    def add(self, text: str) -> None:
        self._stop_browsing()
        self._push(text)

    def shows(self, draft: str) -> bool:
        return self._index >= 0 and draft == self._entries[self._index]

    def back(self, draft: str) -> str:
        """Returns the next older entry. An unsent draft is kept for when the user comes forward again."""
        if not self.shows(draft):
            self._stop_browsing()
            self._unsent_draft = draft
        self._index = min(self._index + 1, len(self._entries) - 1)
        return self._current

    def forward(self) -> str:
        self._index -= 1
        return self._current

    def _stop_browsing(self) -> None:
        """If the user edits or sends an earlier entry, the draft that they had left becomes an entry too."""
        if self._index >= 0:
            self._push(self._unsent_draft)
        self._index = -1

    def _push(self, text: str) -> None:
        if text.strip():
            self._entries = [text, *(entry for entry in self._entries if entry != text)]

    @property
    def _current(self) -> str:
        return self._entries[self._index] if self._index >= 0 else self._unsent_draft
