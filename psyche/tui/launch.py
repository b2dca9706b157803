"""What the screen is told when it starts."""

from dataclasses import dataclass

from psyche.agent.toolbox import Toolbox
from psyche.agent.workspace import Workspace
from psyche.config import Settings
from psyche.home import Home


@dataclass(frozen=True)
class Launch:
    home: Home
    settings: Settings
    workspace: Workspace
    toolbox: Toolbox
    new_episode: bool = False
    private: bool = False
    persona: str | None = None
    server: str | None = None
    """The address or command of a mind that is not this home's."""
    warnings: tuple[str, ...] = ()
