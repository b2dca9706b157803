"""Everything that one mind keeps."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from psyche.mnemosyne import importance
from psyche.mnemosyne.database.appraisals import Appraisals
from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.database.memories import Memories
from psyche.mnemosyne.database.passages import Passages
from psyche.mnemosyne.database.vectors import Vectors
from psyche.mnemosyne.facts.entities import Entities
from psyche.mnemosyne.facts.facts import Facts
from psyche.mnemosyne.facts.profile import Profile
from psyche.mnemosyne.facts.topics import Topics
from psyche.mnemosyne.forgetting.candidates import ForgetCandidates
from psyche.mnemosyne.forgetting.eraser import Eraser
from psyche.mnemosyne.store.dream_journal import DreamJournal
from psyche.mnemosyne.store.episodes import Episodes
from psyche.mnemosyne.store.messages import Messages
from psyche.mnemosyne.store.moods import Moods
from psyche.mnemosyne.store.operation_log import OperationLog
from psyche.mnemosyne.store.sleep_backlog import SleepBacklog
from psyche.mnemosyne.store.summaries import Summaries
from psyche.mnemosyne.store.tool_calls import ToolCalls
from psyche.mnemosyne.transfer.transfer import Transfer
from psyche.types.messages import Message
from psyche.types.status import StoreCounts


class Store:
    def __init__(self, path: Path | None, recalling: "Store | None" = None) -> None:
        """A private conversation's store has no path, and its notes refer to another's memories."""
        database = self._database = Database(path)
        self.transaction = database.transaction
        self.appraisals = Appraisals(database)
        self.moods = Moods(database)
        self.memories = Memories(database, self.appraisals)
        self.passages = Passages(database)
        self.vectors = Vectors(database)
        self.episodes = Episodes(database)
        self.calls = ToolCalls(database)
        self.facts = Facts(database, self.memories, self.passages)
        self.entities = Entities(database)
        self.topics = Topics(database, self.memories)
        self.profile = Profile(database, (recalling or self).facts, (recalling or self).memories)
        self.operation_log = OperationLog(database)
        self.backlog = SleepBacklog(database)
        self.messages = Messages(
            database, self.memories, self.passages, self.calls, (recalling or self).memories
        )
        self.summaries = Summaries(database, self.memories, self.passages)
        self.dream_journal = DreamJournal(database, self.memories)
        self.forget_candidates = ForgetCandidates(database, self.passages)
        self.eraser = Eraser(database, self.passages, self.facts)
        self.transfer = Transfer(database, self.passages)
        self.messages.finish_abandoned()

    def weigh(self, question: Message, threshold: float) -> None:
        """Gives every message of its exchange the same importance."""
        messages = self.messages.exchange(question)
        weight = importance.weigh(question, messages[1:], *self.appraisals.get(question.id))
        self.messages.mark(messages, weight, important=weight >= threshold)

    def discard(self, messages: Iterable[Message]) -> None:
        """They stay in the store, but leave the prompt and recall, with all that was learned from them."""
        with self.transaction():
            for message in messages:
                self.messages.save(replace(message, status="discarded"))
                for fact_id in self.facts.made_from(message.id):
                    self.facts.withdraw(fact_id, message.id)
                self.entities.remove_seen_in(message.id)
                self.eraser.undigest(message.id)
                self.moods.remove_caused_by(message.id)

    def counts(self) -> StoreCounts:
        return StoreCounts(
            *self._database.run(
                """SELECT (SELECT count(DISTINCT episode_id) FROM messages), (SELECT count(*) FROM messages),
                          (SELECT count(*) FROM summaries), (SELECT count(*) FROM dreams),
                          (SELECT count(*) FROM facts),
                          (SELECT count(*) FROM messages WHERE unread AND role = 'user')"""
            )[0]
        )

    def close(self) -> None:
        self._database.close()
