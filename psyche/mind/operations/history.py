"""The mind's operations on what was said. `psyche.clients.client.HistoryClient` describes each."""

from dataclasses import dataclass

from psyche.core.transcripts import user_messages
from psyche.mind.stores import Stores
from psyche.text import one_line, well_formed
from psyche.types.messages import EpisodeListing, Message, MessagePage

_TITLE_CHARACTERS = 200


@dataclass(frozen=True)
class HistoryOperations:
    stores: Stores

    async def episode(self, episode_id: str) -> EpisodeListing | None:
        return next(iter(self.stores.lasting.episodes.listing("", 1, [episode_id])), None)

    async def episodes(self, query: str, count: int) -> list[EpisodeListing]:
        return self.stores.lasting.episodes.listing(well_formed(query), count)

    async def rename_episode(self, episode_id: str, title: str) -> None:
        self.stores.lasting.episodes.rename(episode_id, one_line(well_formed(title), _TITLE_CHARACTERS))

    async def transcript(
        self, episode_id: str, count: int | None = None, before: int | None = None
    ) -> MessagePage:
        messages = self.stores.of_episode(episode_id).messages
        stop = messages.end(episode_id) if before is None else before
        first = messages.last_user_message(episode_id, stop - count + 1) if count else None
        start = first.position if first else 0
        return MessagePage(episode_id, tuple(messages.between(episode_id, start, stop)), start)

    async def last_user_message(self, episode_id: str) -> Message:
        return user_messages.last_changeable(self.stores.of_episode(episode_id), episode_id)

    async def prompts(self, count: int) -> list[str]:
        return self.stores.lasting.messages.prompts(count)
