"""What a client tells the host first."""

from pydantic import BaseModel

from psyche import __version__
from psyche.config import Settings


class Handshake(BaseModel):
    version: str = __version__
    settings: Settings
    uses_model: bool = True
    """Whether the client will send messages to the model."""
    model_required: bool = False
    """Whether the model was named by a flag, so that no other will do."""
