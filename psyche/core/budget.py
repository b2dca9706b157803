"""How a model's window is shared out, in tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

SHORTEST_REPLY = 64


@dataclass(frozen=True)
class Budget:
    window: int
    max_reply: int

    @property
    def prompt(self) -> int:
        """Past this, old turns are dropped to leave room for the reply."""
        return self.window - min(self.max_reply, self.window // 4)

    @property
    def comfortable(self) -> int:
        """Past this, compaction starts in the next pause."""
        return self.prompt * 3 // 4

    @property
    def note(self) -> int:
        return min(200, self.window // 6)

    @property
    def tool_output(self) -> int:
        return self.window // 5

    @property
    def opening(self) -> int:
        """For the summaries of other episodes. The profile may have half as much again."""
        return min(300, self.window // 8)

    @property
    def recap(self) -> int:
        """For an episode's own summaries."""
        return min(600, self.window // 6)

    @property
    def summary(self) -> int:
        return min(200, self.window // 6)


def how_many_fit(sizes: Sequence[int], room: int) -> int:
    return sum(total <= room for total in accumulate(sizes))
