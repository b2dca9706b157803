"""What one connection wants done in the background. No connection can change another's."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Literal

from psyche.core.compaction import Compaction

Work = Callable[[], Coroutine[None, None, None]]

Hold = Literal["until a key", "until quiet"]
"""What a connection's chores wait for. A quiet spell ends either kind of hold, so none lasts for good."""


@dataclass(eq=False)
class Presence:
    episode_id: str = ""
    """The episode that the connection has open."""
    shown: Compaction | None = None
    """The upkeep of the episode that a user has on screen, which is due again after each of its turns."""
    chores: dict[str, Compaction] = field(default_factory=dict)
    """By episode: the warming and compaction that are due."""
    hold: Hold | None = None
    read_ahead: Work | None = None
    """Reading the user's latest draft."""
    profile_to_check: bool = False
    """Whether the shown episode's profile may be due for a refresh."""
    allows_sleep: bool = False
    """Psyche learns and dreams when idle as long as any connection allows it."""

    def renew_chores(self) -> None:
        if self.shown:
            self.chores[self.shown.conversation.episode_id] = self.shown
            self.profile_to_check = True

    @property
    def has_work(self) -> bool:
        return bool(self.chores or self.read_ahead or self.profile_to_check) and not self.hold
