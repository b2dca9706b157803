"""What any mind offers. A `Mind` in the same process fits this as it is."""

from collections.abc import AsyncGenerator
from typing import Protocol

from psyche.events import AmbientEvent, DownloadProgress, ReplyEvent
from psyche.messages import Dream, Hit, Transcript
from psyche.status import Holdings, ModelChoice, Status


class Client(Protocol):
    """Failures are `PsycheError`s. To interrupt a stream, cancel its task or close it."""

    async def open_episode(self, *, new: bool = False) -> str:
        """The id of the last day's latest episode, or of a new one."""

    async def transcript(self, episode_id: str, count: int) -> Transcript: ...

    def respond(
        self, episode_id: str, text: str, *, thinking: bool, origin: str
    ) -> AsyncGenerator[ReplyEvent]:
        """Stores the message and answers it. An interrupted reply is kept as far as it got."""

    async def clear_context(self, episode_id: str) -> None:
        """Empties the working context. Its messages can still be recalled."""

    async def attend(self, episode_id: str, *, thinking: bool) -> None:
        """A user is staying in this episode: load the models, keep its prompt warm, and dream when idle."""

    async def stir(self) -> None:
        """The user pressed a key, which ends a dream."""

    async def rest(self) -> None:
        """Stops background work for now."""

    def watch(self) -> AsyncGenerator[AmbientEvent]: ...

    async def status(self) -> Status: ...

    async def wait_for_index(self) -> None:
        """Until it holds every memory, or is known to be broken."""

    async def search(self, query: str, count: int) -> list[Hit]: ...

    async def holdings(self) -> Holdings: ...

    async def dream(self) -> Dream | None:
        """Does the summaries that are owed, then dreams once. None if there is nothing to dream on."""

    async def dreams(self, count: int) -> list[Dream]:
        """From the journal, newest first."""

    async def models(self) -> list[ModelChoice]: ...

    async def needs_download(self, name: str) -> bool: ...

    def use_model(self, name: str, *, keep: bool) -> AsyncGenerator[DownloadProgress]:
        """Downloads the model if need be, and loads it. `keep` makes it the choice for later runs."""
