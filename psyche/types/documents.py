"""Documents, as plain values."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Place:
    """Where a passage is."""

    path: str
    """Absolute for a followed file. For a text that came with a message, it is as the user wrote it."""
    name: str
    """The path within the followed folder."""
    heading: str
    line: int | None
    page: int | None
    dated: bool
    """Whether the passage's time is the day that it is about, and not just when its file was saved."""
    message_id: str | None = None
    """The message that the text came with, if it is not from a followed file."""


@dataclass(frozen=True)
class Unreadable:
    path: str
    reason: str


@dataclass(frozen=True)
class FollowedFolder:
    """A folder, or a single file, that the user has added."""

    path: str
    diary: bool
    files: int
    passages: int
    unreadable: tuple[Unreadable, ...]


@dataclass(frozen=True)
class Abridgement:
    """What the model is shown in place of a message, where a text is too long for its window."""

    method: Literal["parts", "whole"]
    """`parts` if the passages that bear on the request are in the note. `whole` if all was worked through."""
    text: str
    source_id: str
    """The message that brought the long text: an earlier one, for a request such as "now summarise it"."""
