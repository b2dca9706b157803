"""What the screen is told when it starts, and what it asks for when it is to start again."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from psyche.agent.toolbox import Toolbox
from psyche.agent.workspace import Workspace
from psyche.config import Settings
from psyche.home import Home
from psyche.types.status import ModelChoice


@dataclass(frozen=True)
class Launch:
    home: Home
    settings: Settings
    workspace: Workspace
    toolbox: Toolbox
    models_on_server: Callable[[str, str], Awaitable[list[ModelChoice]]]
    """Takes a server's address and its key."""
    new_episode: bool = False
    private: bool = False
    persona: str | None = None
    server: str | None = None
    """The address or command of a mind that is not this home's."""
    warnings: tuple[str, ...] = ()
    draft: str = ""


@dataclass(frozen=True)
class Restart:
    """Settings have changed that only a new connection to the mind takes up. This is what carries over."""

    draft: str
    private: bool
    persona: str
    has_new_model: bool
    """Whether the saved model is to be used, even if `--model` named another."""
