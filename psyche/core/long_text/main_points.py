"""Working through a long text in parts, until its main points are short enough for the window."""

import tomllib
from dataclasses import dataclass

from psyche.core.budget import Budget, how_many_fit
from psyche.elpis.backend import Backend, Prompt, Sampling, written
from psyche.mnemosyne.database.passages import spans
from psyche.prompt_files import read_prompt
from psyche.text import fenced, quoted
from psyche.types.completions import Turn

_PROMPTS = tomllib.loads(read_prompt(__package__, "main_points.toml"))
_LONGEST_PART = 8000
"""In tokens. Models miss more in a longer part, even if their window would hold it."""
_SHORTEST_POINTS, _LONGEST_POINTS = 100, 400
_FRAME_TOKENS = 20


@dataclass(frozen=True)
class PartReader:
    backend: Backend
    budget: Budget
    request: str

    async def cut(self, text: str) -> list[str]:
        """The text in parts that each fit the window, with room for their main points."""
        frame = await self.backend.measure(self._prompt("", 1)) + _FRAME_TOKENS
        room = max(min(self.budget.window - self._points_tokens(1) - frame, _LONGEST_PART), _SHORTEST_POINTS)
        # A character is at most four tokens, so each piece fits in a part.
        starts = [start for start, _ in spans(text, size=room // 4)]
        pieces = [text[start:stop] for start, stop in zip(starts, [*starts[1:], len(text)], strict=False)]
        sizes, parts = await self.backend.count(pieces), []
        while pieces:
            count = max(1, how_many_fit(sizes, room))
            parts.append("".join(pieces[:count]))
            pieces, sizes = pieces[count:], sizes[count:]
        return parts or [""]

    async def main_points(self, part: str, total: int) -> str:
        sampling = Sampling(self._points_tokens(total), temperature=0.2)
        return await written(self.backend, self._prompt(part, total), sampling)

    def _points_tokens(self, parts: int) -> int:
        """Far fewer than a part has, so that points which are still too long shrink on the next reading."""
        share = min(max(self.budget.long_text // parts, _SHORTEST_POINTS), _LONGEST_POINTS)
        return min(share, self.budget.window // 10)

    def _prompt(self, part: str, total: int) -> Prompt:
        words = self._points_tokens(total) // 2
        request = _PROMPTS["request"].format(part=fenced(part), request=quoted(self.request), words=words)
        return Prompt((Turn("system", _PROMPTS["system"]), Turn("user", request)), lane="background")
