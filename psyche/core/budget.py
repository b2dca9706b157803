"""How a model's window is shared out, in tokens.

Each part grows in step with the window, up to a ceiling. The ceilings are there because every token has to
be read, and a CPU reads only some tens of tokens a second.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from psyche.config import USUAL_WINDOW, MemorySettings, Tokens

SHORTEST_REPLY = 64
_TOKENS_PER_RECENT_SUMMARY = 60


@dataclass(frozen=True)
class Budget:
    window: int
    max_reply: int
    settings: MemorySettings = field(default_factory=MemorySettings)

    @property
    def prompt(self) -> int:
        """The size of prompt past which old turns are dropped, to leave room for the reply."""
        return self.window - min(self.max_reply, self.window // 4)

    @property
    def largest_prompt(self) -> int:
        """The size past which a prompt is refused, if nothing more can be dropped from it."""
        return self.window - min(SHORTEST_REPLY, self.max_reply)

    @property
    def comfortable(self) -> int:
        """The size of prompt past which compaction starts in the next pause."""
        return self.prompt * 3 // 4

    @property
    def note(self) -> int:
        """For the note beside one message. Its ceiling is low, because the user waits while it is read."""
        return self._setting_or(self.settings.note_tokens, self._share(380, ceiling=800, at_most=1 / 8))

    @property
    def note_looking_back(self) -> int:
        """For the note beside a request to look back, which needs a line for each of many days or people."""
        return max(self.note, min(2 * self.note, self.window // 6))

    @property
    def documents(self) -> int:
        """For the passages of documents in a note, on top of `note`, so that they displace no memory."""
        return self._setting_or(self.settings.note_tokens, self._share(750, ceiling=1500, at_most=1 / 8))

    @property
    def long_text(self) -> int:
        """For what stands in for a text that is too long for the window."""
        return min(self.window // 4, 6000)

    @property
    def profile(self) -> int:
        return self._setting_or(self.settings.profile_tokens, self._share(600, ceiling=2000, at_most=1 / 12))

    @property
    def recent(self) -> int:
        """For the summaries and digests of other episodes."""
        return self._share(300, ceiling=1500, at_most=1 / 8)

    @property
    def recent_summaries(self) -> int:
        return max(5, self.recent // _TOKENS_PER_RECENT_SUMMARY)

    @property
    def recap(self) -> int:
        """For all of an episode's own summaries."""
        return self._share(600, ceiling=2400, at_most=1 / 6)

    @property
    def summary(self) -> int:
        """For writing one summary."""
        return self._share(200, ceiling=600, at_most=1 / 6)

    @property
    def tool_output(self) -> int:
        """For the results of one round of tool calls."""
        return min(self.window // 5, 16_000)

    def _share(self, usual: int, *, ceiling: int, at_most: float) -> int:
        """`usual` holds up to a window of 8,192, unless it is more than the fraction `at_most` of it."""
        grown = max(usual, usual * self.window // USUAL_WINDOW)
        return min(grown, ceiling, int(self.window * at_most))

    def _setting_or(self, setting: Tokens, share: int) -> int:
        return share if setting == "auto" else min(setting, self.window // 4)


def how_many_fit(sizes: Sequence[int], room: int) -> int:
    return sum(total <= room for total in accumulate(sizes))
