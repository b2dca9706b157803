"""Which store a conversation lives in: the lasting one on disk, or a private one in memory."""

from datetime import datetime

from psyche.mnemosyne.store.store import Store


class Stores:
    def __init__(self, lasting: Store) -> None:
        self.lasting = lasting
        self._private: dict[str, Store] = {}

    def open_private(self, now: datetime, persona: str) -> str:
        store = Store(None, recalling=self.lasting)
        episode_id = store.episodes.start(now, persona)
        self._private[episode_id] = store
        return episode_id

    def close_private(self, episode_id: str) -> None:
        if store := self._private.pop(episode_id, None):
            store.close()

    def is_private(self, episode_id: str) -> bool:
        return episode_id in self._private

    def of_episode(self, episode_id: str) -> Store:
        return self._private.get(episode_id, self.lasting)

    def of_message(self, message_id: str) -> Store:
        return next(
            (store for store in self._private.values() if store.messages.holds(message_id)), self.lasting
        )

    def of_call(self, call_id: str) -> Store:
        return next(
            (store for store in self._private.values() if store.calls.message_of(call_id)), self.lasting
        )
