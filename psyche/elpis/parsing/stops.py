"""Ending an answer at a caller's stop sequence."""

from collections.abc import Sequence


class StopSplitter:
    """Passes text through until a stop sequence, which it leaves out, however the stream is chunked."""

    def __init__(self, sequences: Sequence[str]) -> None:
        self._sequences = [sequence for sequence in sequences if sequence]
        self._held = ""
        self.stopped = False

    def feed(self, text: str) -> str:
        if self.stopped:
            return ""
        if not self._sequences:
            return text
        for character in text:
            self._held += character
            if ending := max(filter(self._held.endswith, self._sequences), key=len, default=""):
                self.stopped, self._held = True, self._held.removesuffix(ending)
                return self.finish()
        starts = range(len(self._held) + 1)
        safe = next(n for n in starts if any(s.startswith(self._held[n:]) for s in self._sequences))
        text, self._held = self._held[:safe], self._held[safe:]
        return text

    def finish(self) -> str:
        text, self._held = self._held, ""
        return text
