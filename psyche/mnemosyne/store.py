"""Everything that one mind keeps."""

from pathlib import Path

from psyche.mnemosyne.calls import Calls
from psyche.mnemosyne.database import Database
from psyche.mnemosyne.episodes import Episodes
from psyche.mnemosyne.facts import Facts
from psyche.mnemosyne.journal import Journal
from psyche.mnemosyne.memories import Memories
from psyche.mnemosyne.messages import Messages
from psyche.mnemosyne.passages import Passages
from psyche.mnemosyne.summaries import Summaries
from psyche.mnemosyne.vectors import Vectors
from psyche.status import Holdings


class Store:
    def __init__(self, path: Path | None) -> None:
        database = self._database = Database(path)
        self.transaction = database.transaction
        self.memories = Memories(database)
        self.passages = Passages(database)
        self.vectors = Vectors(database)
        self.episodes = Episodes(database)
        self.calls = Calls(database)
        self.facts = Facts(database, self.memories, self.passages)
        self.messages = Messages(database, self.memories, self.passages, self.calls)
        self.summaries = Summaries(database, self.memories, self.passages)
        self.journal = Journal(database, self.memories)
        self.messages.settle_abandoned()

    def holdings(self) -> Holdings:
        return Holdings(
            *self._database.run(
                """SELECT (SELECT count(DISTINCT episode_id) FROM messages), (SELECT count(*) FROM messages),
                          (SELECT count(*) FROM summaries), (SELECT count(*) FROM dreams)"""
            )[0]
        )

    def close(self) -> None:
        self._database.close()
